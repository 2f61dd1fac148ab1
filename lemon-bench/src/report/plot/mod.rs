//! Charts as inline SVG, styled by [`page`](super::page::page).
//!
//! ```
//! use lemon_bench::report::page::{gallery, page};
//! use lemon_bench::report::plot::{Chart, Series};
//!
//! let parity = Chart { diagonal: true, ..Chart::new("Test rows", "measured", "predicted") };
//! let chart = parity.scatter(&[Series::new("pIC50", vec![[5.0, 5.2], [7.5, 7.1]])]);
//! assert!(page("My model", "Two test rows", &gallery(&[chart])).contains("<circle"));
//! ```

mod scale;

use itertools::Itertools;
use maud::{Markup, html};

use self::scale::Scale;

const WIDTH: f64 = 360.0;
const LEFT: f64 = 54.0;
const RIGHT: f64 = WIDTH - 10.0;
const TOP: f64 = 8.0;
/// Room under the plot for ticks and the label.
const FOOT: f64 = 40.0;
/// The colours that the style sheet has for series, and for ordered series.
const COLOURS: usize = 8;
const SHADES: usize = 5;

/// A chart's frame. Points that are not finite are left out.
#[derive(Clone, Debug, Default)]
pub struct Chart {
    /// The caption.
    pub title: String,
    /// What runs along the bottom.
    pub x_label: String,
    /// What runs up the side.
    pub y_label: String,
    /// Names for x = 0, 1, 2 and so on, shown in place of numbers.
    pub x_names: Vec<String>,
    /// A square with one range on both axes and the line y = x, as for ROC and parity plots.
    pub diagonal: bool,
    /// No axes, for coordinates that mean nothing.
    pub bare: bool,
    /// Shades from dark to light in place of distinct colours, for up to five series in order.
    pub ordered: bool,
}

/// Points of one colour. A series keeps its colour by its position, even if it has no points.
#[derive(Clone, Debug, Default)]
pub struct Series {
    /// Its name in the legend.
    pub name: String,
    /// Its `[x, y]` points.
    pub points: Vec<[f64; 2]>,
    /// Half the height of a band around each point of a line. It may be empty.
    pub spread: Vec<f64>,
}

/// One horizontal bar.
#[derive(Clone, Debug)]
pub struct Bar {
    /// Its label.
    pub name: String,
    /// Its length from zero.
    pub value: f64,
    /// The ends of its whisker.
    pub interval: Option<[f64; 2]>,
    /// Whether it may be noise, and is drawn grey.
    pub unsure: bool,
}

impl Series {
    /// A series with no band.
    pub fn new(name: impl Into<String>, points: Vec<[f64; 2]>) -> Self {
        Self { name: name.into(), points, spread: Vec::new() }
    }

    /// `[x, y, spread]` for each point that can be drawn.
    fn finite(&self) -> impl DoubleEndedIterator<Item = [f64; 3]> + Clone {
        let points = self.points.iter().enumerate();
        let points = points.map(|(at, &[x, y])| [x, y, self.spread.get(at).copied().unwrap_or(0.0)]);
        points.filter(|point| point.iter().all(|value| value.is_finite()))
    }
}

impl Chart {
    /// A chart with numbered axes.
    pub fn new(title: impl Into<String>, x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        Self { title: title.into(), x_label: x_label.into(), y_label: y_label.into(), ..Self::default() }
    }

    /// Joins each series' points in order.
    pub fn line(&self, series: &[Series]) -> Markup {
        self.plot(series, |x, y| {
            let path = |points: &mut dyn Iterator<Item = [f64; 2]>| {
                points.map(|point| format!("{},{}", x.at(point[0]), y.at(point[1]))).join(" ")
            };
            html! { @for (index, series) in series.iter().enumerate() { g class=(self.colour(index)) {
                title { (series.name) }
                @let points = series.finite();
                @if points.clone().any(|point| point[2] > 0.0) {
                    @let upper = points.clone().map(|[x, y, spread]| [x, y + spread]);
                    @let lower = points.clone().rev().map(|[x, y, spread]| [x, y - spread]);
                    polygon .band points=(path(&mut upper.chain(lower))) {}
                }
                polyline .dashed[index / COLOURS % 2 == 1] points=(path(&mut points.clone().map(|[x, y, _]| [x, y]))) {}
                @if series.points.len() <= 12 {
                    @for point in points { circle cx=(x.at(point[0])) cy=(y.at(point[1])) r="2.5" {} }
                }
            } } }
        })
    }

    /// Draws a dot for each point.
    pub fn scatter(&self, series: &[Series]) -> Markup {
        // Series are interleaved, so that the last does not hide the others.
        let dots = series.iter().enumerate().flat_map(|(index, series)| {
            series
                .finite()
                .enumerate()
                .map(move |(at, point)| (at as f64 / series.points.len() as f64, index, point))
        });
        let dots = dots.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
        self.plot(series, |x, y| {
            html! { g .dots { @for (_, index, point) in &dots {
                circle class=(self.colour(*index)) cx=(x.at(point[0])) cy=(y.at(point[1])) r="2.3" {}
            } } }
        })
    }

    /// Draws horizontal bars from zero, each under its name.
    pub fn bars(&self, bars: &[Bar]) -> Markup {
        const PITCH: f64 = 28.0;
        let ends = bars.iter().flat_map(|bar| bar.interval.into_iter().flatten().chain([bar.value]));
        let x = Scale::new(ends.chain([0.0]), [WIDTH - RIGHT, RIGHT]);
        let bottom = TOP + PITCH * bars.len() as f64 + 4.0;
        let drawing = html! {
            (self.x_axis(x, bottom))
            line .axis x1=(x.at(0.0)) x2=(x.at(0.0)) y1=(TOP) y2=(bottom) {}
            @for (index, bar) in bars.iter().enumerate().filter(|(_, bar)| bar.value.is_finite()) {
                @let top = TOP + PITCH * index as f64;
                @let (from, to) = (x.at(bar.value.min(0.0)), x.at(bar.value.max(0.0)));
                g .c0 .unsure[bar.unsure] {
                    title { (bar.name) ": " (format!("{:.3}", bar.value)) }
                    text .name x=(WIDTH - RIGHT) y=(top + 11.0) { (shortened(&bar.name, 56)) }
                    rect x=(from) y=(top + 15.0) width=(format!("{:.1}", to - from)) height="10" rx="1.5" {}
                    @if let Some([low, high]) = bar.interval {
                        path .whisker d=(format!("M{} {}v6m0 -3H{}m0 -3v6", x.at(low), top + 17.0, x.at(high))) {}
                    }
                }
            }
        };
        self.figure(bottom + FOOT, &drawing, &[])
    }

    fn plot(&self, series: &[Series], marks: impl Fn(Scale, Scale) -> Markup) -> Markup {
        let points = series.iter().flat_map(Series::finite);
        let xs = points.clone().map(|point| point[0]).chain((0..self.x_names.len()).map(|at| at as f64));
        let ys = points.flat_map(|[_, y, spread]| [y - spread, y + spread]);
        let (xs, ys) = (xs.collect_vec(), ys.collect_vec());
        let left = if self.bare { WIDTH - RIGHT } else { LEFT };
        let bottom = TOP + if self.diagonal || self.bare { RIGHT - LEFT } else { 190.0 };
        let scale = |own: &[f64], other: &[f64], pixels| {
            Scale::new(own.iter().chain(other.iter().filter(|_| self.diagonal)).copied(), pixels)
        };
        let (x, y) = (scale(&xs, &ys, [left, RIGHT]), scale(&ys, &xs, [bottom, TOP]));
        let drawing = html! {
            @if !self.bare {
                @for (value, label) in y.ticks() {
                    line .grid x1=(LEFT) x2=(RIGHT) y1=(y.at(value)) y2=(y.at(value)) {}
                    text x=(LEFT - 6.0) y=(y.at(value)) dy="4" text-anchor="end" { (label) }
                }
                text transform=(format!("translate(11 {}) rotate(-90)", TOP.midpoint(bottom))) text-anchor="middle" {
                    (shortened(&self.y_label, 32))
                }
                (self.x_axis(x, bottom))
                line .axis x1=(LEFT) x2=(RIGHT) y1=(bottom) y2=(bottom) {}
            }
            @if self.diagonal { line .axis .dashed x1=(left) y1=(bottom) x2=(RIGHT) y2=(TOP) {} }
            (marks(x, y))
        };
        self.figure(bottom + if self.bare { TOP } else { FOOT }, &drawing, series)
    }

    fn x_axis(&self, x: Scale, bottom: f64) -> Markup {
        let room = (50 / self.x_names.len().max(1)).clamp(4, 12);
        let named = self.x_names.iter().enumerate().map(|(at, name)| (at as f64, shortened(name, room)));
        let ticks = if self.x_names.is_empty() { x.ticks() } else { named.collect() };
        html! {
            @for (value, label) in ticks {
                line .grid x1=(x.at(value)) x2=(x.at(value)) y1=(TOP) y2=(bottom) {}
                text x=(x.at(value)) y=(bottom + 15.0) text-anchor="middle" { (label) }
            }
            text x=(x.at(x.low.midpoint(x.high))) y=(bottom + 33.0) text-anchor="middle" { (shortened(&self.x_label, 50)) }
        }
    }

    fn figure(&self, height: f64, drawing: &Markup, legend: &[Series]) -> Markup {
        html! { figure {
            figcaption { (self.title) }
            svg viewBox=(format!("0 0 {WIDTH} {height}")) role="img" aria-label=(self.title) { (drawing) }
            ul .legend { @for (index, series) in legend.iter().enumerate() {
                @if !series.points.is_empty() {
                    li class=(self.colour(index)) { span .dashed[index / COLOURS % 2 == 1] {} (series.name) }
                }
            } }
        } }
    }

    fn colour(&self, index: usize) -> String {
        if self.ordered { format!("o{}", index.min(SHADES - 1)) } else { format!("c{}", index % COLOURS) }
    }
}

fn shortened(text: &str, limit: usize) -> String {
    if text.chars().count() <= limit {
        text.into()
    } else {
        text.chars().take(limit - 1).chain(['…']).collect()
    }
}
