//! Draws a schedule as a Gantt chart.

use std::fmt;
use std::time::Duration;

use quick_xml::escape::escape;

use crate::schedule::{Outcome, Record, Schedule};

const MARGIN: f64 = 16.0;
const HEADER: f64 = 84.0;
const ROW: f64 = 22.0;
const PLOT_WIDTH: f64 = 720.0;
const NOTE_WIDTH: f64 = 150.0;
/// Of a 12 px monospace font.
const CHARACTER_WIDTH: f64 = 7.3;
const LONGEST_LABEL: usize = 80;
/// Distinct under the common colour-vision deficiencies, and from the red of a failure.
const PALETTE: [&str; 6] = ["#4477aa", "#228833", "#ccbb44", "#66ccee", "#aa3377", "#332288"];

struct Layout {
    left: f64,
    span: f64,
    bottom: f64,
}

impl Layout {
    fn x(&self, time: Duration) -> f64 {
        self.left + PLOT_WIDTH * (time.as_secs_f64() / self.span).min(1.0)
    }
}

impl Schedule {
    /// An SVG document: one row a step, one colour an action.
    pub fn gantt(&self, title: &str) -> String {
        fmt::from_fn(|f| self.draw(f, title)).to_string()
    }

    fn draw(&self, f: &mut fmt::Formatter<'_>, title: &str) -> fmt::Result {
        let records = self.records();
        let widest = records.iter().map(|record| label(record).chars().count()).max().unwrap_or(0);
        let makespan = self.makespan().as_secs_f64();
        let layout = Layout {
            left: 2.0 * MARGIN + widest as f64 * CHARACTER_WIDTH,
            span: makespan.max(0.001),
            bottom: HEADER + records.len() as f64 * ROW,
        };
        let (width, height) =
            ((layout.left + PLOT_WIDTH + NOTE_WIDTH).ceil(), layout.bottom + MARGIN);
        let title = text(title);
        writeln!(
            f,
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="monospace" font-size="12" fill="#222">
<title>{title}</title>
<rect width="100%" height="100%" fill="white"/>
<text x="{MARGIN}" y="26" font-size="16" font-weight="bold">{title}</text>
<text x="{MARGIN}" y="46" fill="#555">{} steps in {makespan:.3} s. The line under a bar is its planned duration.</text>"##,
            records.len(),
        )?;
        axis(f, &layout)?;
        let mut actions: Vec<_> = records.iter().map(|record| record.step.call.action()).collect();
        actions.sort_unstable();
        actions.dedup();
        for (index, record) in records.iter().enumerate() {
            let action = actions.binary_search(&record.step.call.action()).unwrap_or_default();
            let colour = match record.outcome {
                Outcome::Succeeded => PALETTE[action % PALETTE.len()],
                Outcome::Failed => "#dd2222",
                Outcome::Cancelled => "#aaaaaa",
            };
            row(f, &layout, record, HEADER + index as f64 * ROW, colour)?;
        }
        writeln!(f, "</svg>")
    }
}

fn axis(f: &mut fmt::Formatter<'_>, layout: &Layout) -> fmt::Result {
    let rough = layout.span / 10.0;
    let unit = 10_f64.powf(rough.log10().floor());
    let interval = [1.0, 2.0, 5.0].into_iter().find(|m| m * unit >= rough).unwrap_or(10.0) * unit;
    let decimals = (-interval.log10().floor()).max(0.0) as usize;
    for tick in (0..=10).map(|n| f64::from(n) * interval).filter(|&tick| tick <= layout.span) {
        let x = layout.left + PLOT_WIDTH * tick / layout.span;
        writeln!(
            f,
            r##"<path d="M{x:.1} {}V{}" stroke="#ddd"/><text x="{x:.1}" y="{}" text-anchor="middle" fill="#555">{tick:.decimals$} s</text>"##,
            HEADER - 6.0,
            layout.bottom,
            HEADER - 10.0,
        )?;
    }
    Ok(())
}

fn row(
    f: &mut fmt::Formatter<'_>,
    layout: &Layout,
    record: &Record,
    top: f64,
    colour: &str,
) -> fmt::Result {
    let Record { step, planned_duration, outcome, .. } = record;
    let x = layout.x(step.start);
    let width = (layout.x(step.end()) - x).max(2.0);
    let mut note = format!("{:.3} s", step.duration.as_secs_f64());
    if *outcome != Outcome::Succeeded {
        note += &format!(" {outcome}");
    }
    let baseline = top + 13.0;
    writeln!(
        f,
        r##"<g><title>{}</title><text x="{MARGIN}" y="{baseline}">{}</text><rect x="{x:.1}" y="{}" width="{width:.1}" height="13" rx="2" fill="{colour}"/><path d="M{x:.1} {}H{:.1}" stroke="#222"/><text x="{:.1}" y="{baseline}" fill="#555">{note}</text></g>"##,
        text(&step.to_string()),
        text(&label(record)),
        top + 2.0,
        top + 17.5,
        layout.x(step.start + *planned_duration),
        x + width + 6.0,
    )
}

fn label(record: &Record) -> String {
    let call = &record.step.call;
    let full = match &record.performer {
        Some(performer) => format!("{call} by {performer}"),
        None => call.to_string(),
    };
    match full.char_indices().nth(LONGEST_LABEL) {
        Some((cut, _)) => format!("{}…", &full[..cut]),
        None => full,
    }
}

/// Performers name themselves, and XML has no way to write a control character.
fn text(raw: &str) -> String {
    escape(raw.replace(char::is_control, " ")).into_owned()
}
