//! The shell of a self-contained HTML page. It runs no script and loads nothing.

use maud::{DOCTYPE, Markup, PreEscaped, html};

/// A whole page around `body`, with the styles that tables and charts need.
pub fn page(title: &str, subtitle: &str, body: &Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body {
                header { h1 { (title) } p .note { (subtitle) } }
                main { (body) }
                footer .note { "Written by lemon " (env!("CARGO_PKG_VERSION")) }
            }
        }
    };
    page.into_string()
}

/// Charts side by side, as many to a row as fit.
pub fn gallery(charts: &[Markup]) -> Markup {
    html! { .gallery { @for chart in charts { (chart) } } }
}
