//! Where the components' links lead. Each surface provides its own as context.

use leptos::prelude::*;
use tracedrop::run::Route;

/// Gives the address of a screen, if the surface has one.
#[derive(Clone, Copy)]
pub struct Links(pub Callback<Route, Option<String>>);

impl Links {
    pub fn to(place: Route) -> Option<String> {
        use_context::<Self>()?.0.run(place)
    }
}

/// Gives the address of the steady state. Only a surface that can filter provides it.
#[derive(Clone, Copy)]
pub struct SteadyStateLink(pub Callback<(), Option<String>>);
