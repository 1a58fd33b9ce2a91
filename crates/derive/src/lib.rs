//! Derives for the ports of tickwood nodes. Use them through the `tickwood` crate.

mod field;
mod state;

use field::{Field, last_segment, optional};
use proc_macro::TokenStream;
use proc_macro2::TokenStream as Tokens;
use quote::quote;
use syn::{DeriveInput, Index, parse_macro_input};

const PORT_TYPES: [&str; 6] = ["Input", "Output", "InOut", "Code", "EntryName", "EntryRef"];

/// Makes a port of each field of type `Input`, `Output`, `InOut`, `Code`, `EntryName` or
/// `EntryRef`, of an `Option` of one, or marked `#[port]`. Other fields start as their `Default`.
///
/// A field's doc comment describes the port. `#[port(default = 0.5)]` gives it a default, written
/// as in XML, and `#[port(name = "if")]` a name other than the field's.
///
/// For `add_control` and `add_decorator`, `#[state]` lists those other fields for snapshots and
/// verification, in the place of a `state` hook. `State` explains its options:
///
/// | Where | Option | Means |
/// |---|---|---|
/// | Struct | `has_no_locals`, `ignores_statuses_of_children` | Promises that let more states merge |
/// | Field | `timer` | A deadline on the tree's clock |
/// | Field | `within_tick` | It is set anew in each tick |
/// | Field | `until_idle` | The node starts it afresh when IDLE |
/// | Field | `nested` | A struct that has `#[state]` itself |
#[proc_macro_derive(Ports, attributes(port, state))]
pub fn derive_ports(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input);
    implement(&input, &quote!(Ports), |fields| {
        let is_port = |field: &&Field| {
            let segment = last_segment(optional(&field.ty).unwrap_or(&field.ty));
            field.marked
                || segment.is_some_and(|last| PORT_TYPES.iter().any(|name| last.ident == name))
        };
        let declarations = fields
            .iter()
            .filter(is_port)
            .map(|field @ Field { ty, .. }| field.declaration(&quote!(#ty)));
        let values = fields.iter().map(|field @ Field { ident, name, .. }| match is_port(&field) {
            true => quote!(#ident: setup.port(#name)),
            false => quote!(#ident: ::core::default::Default::default()),
        });
        let state = state::listing(&input.attrs, fields.iter().filter(|field| !is_port(field)));
        let state = state.unwrap_or_else(syn::Error::into_compile_error);
        quote! {
            #state

            fn ports() -> ::std::vec::Vec<::tickwood::Port> {
                ::std::vec![#(#declarations),*]
            }

            fn bind(setup: &mut ::tickwood::Setup<'_>) -> Self {
                Self { #(#values),* }
            }
        }
    })
}

/// Makes an input port of each field. An `Option` is `None` when its port is not given or its
/// entry has no value. Doc comments and `#[port(…)]` work as for `Ports`.
#[proc_macro_derive(Inputs, attributes(port))]
pub fn derive_inputs(input: TokenStream) -> TokenStream {
    implement(&parse_macro_input!(input), &quote!(Inputs), |fields| {
        let shared = by_value(fields, &quote!(Input));
        let values =
            fields.iter().zip((0..).map(Index::from)).map(|(Field { ident, ty, .. }, index)| {
                match optional(ty) {
                    Some(_) => quote!(#ident: bound.#index.try_get(cx)?.cloned()),
                    None => quote!(#ident: ::core::clone::Clone::clone(bound.#index.get(cx)?)),
                }
            });
        quote! {
            #shared

            fn read(bound: &mut Self::Bound, cx: &::tickwood::Context<'_>) -> ::tickwood::Result<Self> {
                Ok(Self { #(#values),* })
            }
        }
    })
}

/// Makes an output port of each field. An `Option` that is `None` is not written. Doc comments and
/// `#[port(…)]` work as for `Ports`.
#[proc_macro_derive(Outputs, attributes(port))]
pub fn derive_outputs(input: TokenStream) -> TokenStream {
    implement(&parse_macro_input!(input), &quote!(Outputs), |fields| {
        let shared = by_value(fields, &quote!(Output));
        let writes =
            fields.iter().zip((0..).map(Index::from)).map(|(Field { ident, ty, .. }, index)| {
                match optional(ty) {
                    Some(_) => {
                        quote!(if let Some(value) = self.#ident { bound.#index.set(cx, value)?; })
                    }
                    None => quote!(bound.#index.set(cx, self.#ident)?;),
                }
            });
        quote! {
            #shared

            fn write(self, bound: &Self::Bound, cx: &mut ::tickwood::Context<'_>) -> ::tickwood::Result<::tickwood::Outcome> {
                #(#writes)*
                Ok(::tickwood::Outcome::Success)
            }
        }
    })
}

/// The items that `Inputs` and `Outputs` share, for fields held as `wrapper`.
fn by_value(fields: &[Field], wrapper: &Tokens) -> Tokens {
    let held = |field: &Field| {
        let value = optional(&field.ty).unwrap_or(&field.ty);
        quote!(::tickwood::#wrapper<#value>)
    };
    let declarations = fields.iter().map(|field| match (held(field), optional(&field.ty)) {
        (held, Some(_)) => field.declaration(&quote!(::core::option::Option<#held>)),
        (held, None) => field.declaration(&held),
    });
    let (types, names) = (fields.iter().map(held), fields.iter().map(|field| &field.name));
    quote! {
        type Bound = (#(#types,)*);

        fn ports() -> ::std::vec::Vec<::tickwood::Port> {
            ::std::vec![#(#declarations),*]
        }

        fn bind(setup: &mut ::tickwood::Setup<'_>) -> Self::Bound {
            (#(setup.port(#names),)*)
        }
    }
}

fn implement(
    input: &DeriveInput,
    name: &Tokens,
    items: impl FnOnce(&[Field]) -> Tokens,
) -> TokenStream {
    let implementation = Field::all(input).map(|fields| {
        let (ident, items) = (&input.ident, items(&fields));
        let (parameters, arguments, bounds) = input.generics.split_for_impl();
        quote! {
            #[automatically_derived]
            impl #parameters ::tickwood::#name for #ident #arguments #bounds { #items }
        }
    });
    implementation.unwrap_or_else(syn::Error::into_compile_error).into()
}
