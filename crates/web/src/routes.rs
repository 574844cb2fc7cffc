//! The table through which every route is added.
//!
//! A route's access is read off the type of its handler's first argument, so the table cannot say
//! one thing while the handler checks another, and a handler with no guard does not compile.

use axum::Router;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{self, MethodRouter};

use crate::Console;
use crate::access::{Access, Guard};

#[derive(Debug, Clone)]
pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub access: Access,
}

#[derive(Default)]
pub(crate) struct Routes {
    router: Router<Console>,
    table: Vec<Route>,
}

impl Routes {
    pub fn get<T: GuardFirst>(
        &mut self,
        path: &'static str,
        handler: impl Handler<T, Console>,
    ) -> &mut Self {
        self.add(Route { method: Method::GET, path, access: T::ACCESS }, routing::get(handler))
    }

    pub fn post<T: GuardFirst>(
        &mut self,
        path: &'static str,
        handler: impl Handler<T, Console>,
    ) -> &mut Self {
        self.add(Route { method: Method::POST, path, access: T::ACCESS }, routing::post(handler))
    }

    pub fn into_router(self) -> Router<Console> {
        self.router
    }

    pub fn into_table(self) -> Vec<Route> {
        self.table
    }

    fn add(&mut self, route: Route, handler: MethodRouter<Console>) -> &mut Self {
        self.router = std::mem::take(&mut self.router).route(route.path, handler);
        self.table.push(route);
        self
    }
}

/// A handler's arguments as axum lists them, behind a marker of its own.
#[diagnostic::on_unimplemented(
    message = "a handler's first argument must be a guard from `access`"
)]
pub(crate) trait GuardFirst: 'static {
    const ACCESS: Access;
}

macro_rules! guard_first {
    ($($rest:ident)*) => {
        impl<M: 'static, G: Guard, $($rest: 'static),*> GuardFirst for (M, G, $($rest),*) {
            const ACCESS: Access = G::ACCESS;
        }
    };
}

guard_first!();
guard_first!(A);
guard_first!(A B);
guard_first!(A B C);
guard_first!(A B C D);
