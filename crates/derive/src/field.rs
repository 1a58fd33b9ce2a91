//! One field of a struct, read as a port.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{
    Attribute, Data, DeriveInput, Error, Expr, ExprLit, GenericArgument, Ident, Lit, LitStr,
    PathArguments, PathSegment, Result, Type, ext::IdentExt,
};

pub(crate) struct Field {
    pub(crate) ident: Ident,
    pub(crate) ty: Type,
    pub(crate) name: String,
    /// Whether it carries `#[port]`.
    pub(crate) marked: bool,
    pub(crate) attributes: Vec<Attribute>,
    default: Option<String>,
    description: String,
}

impl Field {
    pub(crate) fn all(input: &DeriveInput) -> Result<Vec<Self>> {
        match &input.data {
            Data::Struct(data) => data.fields.iter().map(Self::read).collect(),
            _ => Err(Error::new_spanned(&input.ident, "ports are the fields of a struct")),
        }
    }

    fn read(field: &syn::Field) -> Result<Self> {
        let ident =
            field.ident.clone().ok_or_else(|| Error::new_spanned(field, "a port needs a name"))?;
        let mut name = ident.unraw().to_string();
        let (mut marked, mut default, mut lines) = (false, None, Vec::new());
        for attribute in &field.attrs {
            if attribute.path().is_ident("doc")
                && let Ok(doc) = attribute.meta.require_name_value()
                && let Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) = &doc.value
            {
                lines.push(line.value().trim().to_owned());
            } else if attribute.path().is_ident("port") {
                marked = true;
                if attribute.meta.require_path_only().is_ok() {
                    continue;
                }
                attribute.parse_nested_meta(|option| {
                    if option.path.is_ident("name") {
                        name = option.value()?.parse::<LitStr>()?.value();
                    } else if option.path.is_ident("default") {
                        default = Some(literal_text(&option.value()?.parse()?)?);
                    } else {
                        return Err(option.error("expected `name` or `default`"));
                    }
                    Ok(())
                })?;
            }
        }
        Ok(Self {
            ident,
            ty: field.ty.clone(),
            name,
            marked,
            attributes: field.attrs.clone(),
            default,
            description: lines.join(" "),
        })
    }

    /// The `Port` for this field, were its type `field_type`.
    pub(crate) fn declaration(&self, field_type: &TokenStream) -> TokenStream {
        let Self { name, description, .. } = self;
        let default = self.default.iter();
        quote!(::tickwood::Port::of::<#field_type>(#name).with_description(#description) #(.with_default(#default))*)
    }
}

fn literal_text(literal: &Lit) -> Result<String> {
    match literal {
        Lit::Str(text) => Ok(text.value()),
        Lit::Int(int) => Ok(int.base10_digits().to_owned()),
        Lit::Float(real) => Ok(real.base10_digits().to_owned()),
        Lit::Bool(truth) => Ok(truth.value.to_string()),
        other => Err(Error::new_spanned(other, "expected a text, a number or a truth value")),
    }
}

pub(crate) fn last_segment(ty: &Type) -> Option<&PathSegment> {
    match ty {
        Type::Path(path) => path.path.segments.last(),
        Type::Group(group) => last_segment(&group.elem),
        _ => None,
    }
}

/// `T`, if `ty` is spelled `Option<T>`.
pub(crate) fn optional(ty: &Type) -> Option<&Type> {
    let segment = last_segment(ty).filter(|segment| segment.ident == "Option")?;
    let PathArguments::AngleBracketed(arguments) = &segment.arguments else { return None };
    match arguments.args.first()? {
        GenericArgument::Type(inner) => Some(inner),
        _ => None,
    }
}
