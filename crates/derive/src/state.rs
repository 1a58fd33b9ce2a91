//! `#[state]`: lists the fields that are no ports.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Error, Ident, Meta, Result, Token, punctuated::Punctuated};

use crate::field::Field;

/// The words in `#[state(…)]`, each one of `known`; `None` without that attribute.
fn options(attributes: &[Attribute], known: &[&str]) -> Result<Option<Vec<Ident>>> {
    let Some(attribute) = attributes.iter().find(|it| it.path().is_ident("state")) else {
        return Ok(None);
    };
    let words = match attribute.meta {
        Meta::Path(_) => Punctuated::new(),
        _ => attribute.parse_args_with(Punctuated::<Ident, Token![,]>::parse_terminated)?,
    };
    match words.iter().find(|word| !known.contains(&word.to_string().as_str())) {
        Some(word) => Err(Error::new_spanned(word, format!("expected one of {known:?}"))),
        None => Ok(Some(words.into_iter().collect())),
    }
}

/// `Ports::STATE`, if the struct with these `attributes` asks for it.
pub(crate) fn listing<'a>(
    attributes: &[Attribute],
    fields: impl Iterator<Item = &'a Field>,
) -> Result<TokenStream> {
    let Some(promises) = options(attributes, &["has_no_locals", "ignores_statuses_of_children"])?
    else {
        return Ok(TokenStream::new());
    };
    let listed = fields.map(|Field { ident, ty, attributes, .. }| {
        let words = options(attributes, &["timer", "nested", "until_idle", "within_tick"])?;
        let has = |name| words.iter().flatten().any(|word| word == name);
        let forget = has("until_idle").then(|| {
            quote!(if state.status() == ::tickwood::Status::Idle { node.#ident = ::core::default::Default::default(); })
        });
        let list = match () {
            () if has("timer") => quote!(state.timer(&mut node.#ident)),
            () if has("within_tick") => quote!(state.within_tick(&mut node.#ident)),
            () if has("nested") => quote!(match <#ty as ::tickwood::Ports>::STATE {
                Some(list) => list(&mut node.#ident, state),
                None => state.unknown(),
            }),
            () => quote!(state.field(&mut node.#ident)),
        };
        Ok(quote!(#forget #list;))
    });
    let listed = listed.collect::<Result<Vec<_>>>()?;
    Ok(quote! {
        const STATE: ::core::option::Option<fn(&mut Self, &mut ::tickwood::State<'_>)> =
            Some(|node, state| { #(state.#promises();)* #(#listed)* });
    })
}
