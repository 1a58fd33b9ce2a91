//! A picture of a run: the paths, the driven track, and each final approach.

use std::collections::BTreeMap;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::{Mission, Paths, Pose, Sample};

/// Plotters rounds to whole pixels, so the picture is drawn this many times too large.
const SCALE: u32 = 4;
const WIDTH: u32 = 1040;
const HEIGHT: u32 = 560;
const MAP_WIDTH: u32 = 660;
/// Margins around a chart's frame: top, right, bottom, left.
const MARGINS: [u32; 4] = [36, 18, 44, 56];
/// More points than this in one line are thinned out, however long the run.
const MAX_POINTS: usize = 50_000;
/// The distance axis ends here, in metres.
const LEAST_DISTANCE: f64 = 1e-4;

const INK: RGBColor = RGBColor(0x24, 0x29, 0x2f);
const GRID: RGBColor = RGBColor(0xe8, 0xea, 0xed);
const OBSTACLE: RGBColor = RGBColor(0xd0, 0xd4, 0xd9);
const COLOURS: [RGBColor; 12] = [
    RGBColor(0x1f, 0x77, 0xb4),
    RGBColor(0xe8, 0x71, 0x0a),
    RGBColor(0x2c, 0xa0, 0x2c),
    RGBColor(0xd6, 0x27, 0x28),
    RGBColor(0x94, 0x67, 0xbd),
    RGBColor(0x8c, 0x56, 0x4b),
    RGBColor(0xd9, 0x4f, 0xb0),
    RGBColor(0x0f, 0x9d, 0xad),
    RGBColor(0x9a, 0x9b, 0x12),
    RGBColor(0x39, 0x3b, 0x99),
    RGBColor(0xc9, 0x92, 0x00),
    RGBColor(0x00, 0x79, 0x5c),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;
type Point = (f64, f64);

/// Collects a run's [`Sample`]s and draws them as SVG. Its memory is bounded.
pub struct Plot {
    paths: Paths,
    obstacle: Option<(Pose, f64)>,
    /// How far from the end an approach begins; `None` leaves the approaches out.
    approach_distance: Option<f64>,
    tolerance: f64,
    track: Series<Pose>,
    last: Option<Sample>,
    /// Each path's latest approach.
    approaches: BTreeMap<i32, Series<ApproachPoint>>,
}

#[derive(Clone, Copy)]
struct ApproachPoint {
    time: f64,
    speed: f64,
    distance: f64,
}

impl Plot {
    /// An empty plot of `mission`.
    pub fn new(mission: &Mission) -> Self {
        let (pursuit, base) = (&mission.pursuit, &mission.simulator);
        let centre = Pose::new(base.obstacle_x, base.obstacle_y, 0.0);
        Self {
            paths: mission.paths.clone(),
            obstacle: (base.obstacle_radius > 0.0).then_some((centre, base.obstacle_radius)),
            approach_distance: pursuit.graph_enabled.then_some(pursuit.graph_distance),
            tolerance: pursuit.goal_distance,
            track: Series::new(),
            last: None,
            approaches: BTreeMap::new(),
        }
    }

    /// Adds the next sample.
    pub fn record(&mut self, sample: &Sample) {
        let previous = self.last.replace(*sample);
        if previous.is_none_or(|previous| previous.pose != sample.pose) {
            self.track.push(sample.pose);
        }
        let (Some(index), Some(start)) = (sample.path, self.approach_distance) else { return };
        let Some(&end) = self.paths.get(index).and_then(<[Pose]>::last) else { return };
        let distance = sample.pose.distance_to(end);
        if distance > start || previous.is_none_or(|previous| previous.path != sample.path) {
            self.approaches.remove(&index);
        }
        if distance <= start {
            let (time, speed) = (sample.time.as_secs_f64(), sample.velocity.speed());
            let approach = self.approaches.entry(index).or_insert_with(Series::new);
            approach.push(ApproachPoint { time, speed, distance });
        }
    }

    /// The picture, as an SVG document.
    pub fn to_svg(&self) -> std::io::Result<String> {
        let has_approaches = !self.approaches.is_empty();
        let width = if has_approaches { WIDTH } else { MAP_WIDTH };
        let mut svg = String::new();
        let draw = |page: Area<'_>| {
            page.fill(&WHITE)?;
            let (map, charts) = page.split_horizontally(MAP_WIDTH * SCALE);
            self.draw_map(&map)?;
            if has_approaches {
                let (speed, distance) = charts.split_vertically(HEIGHT / 2 * SCALE);
                self.draw_speeds(&speed)?;
                self.draw_distances(&distance)?;
            }
            page.present()
        };
        draw(
            SVGBackend::with_string(&mut svg, (width * SCALE, HEIGHT * SCALE)).into_drawing_area(),
        )
        .map_err(|error| std::io::Error::other(error.to_string()))?;
        let size = |scale| format!(r#"width="{}" height="{}""#, width * scale, HEIGHT * scale);
        let style = r#" stroke-linejoin="round" stroke-linecap="round""#;
        Ok(svg.replacen(&size(SCALE), &(size(1) + style), 1))
    }

    fn draw_map(&self, area: &Area<'_>) -> Drawn {
        let track: Vec<Pose> =
            self.track.items.iter().copied().chain(self.last.map(|s| s.pose)).collect();
        let all = self.paths.iter().flat_map(|(_, points)| points).chain(&track);
        let (xs, ys) = map_ranges(all.copied());
        let pixel = (xs.end - xs.start) / f64::from(MAP_WIDTH);
        let mut chart =
            frame(area, "Paths (colour) and driven track (black)")?.build_cartesian_2d(xs, ys)?;
        axes!(chart, "x (m)", "y (m)", 10);

        if let Some((centre, radius)) = self.obstacle {
            let at = |x| chart.backend_coord(&(x, centre.y)).0;
            let radius = at(centre.x + radius).saturating_sub(at(centre.x));
            chart.draw_series([Circle::new((centre.x, centre.y), radius, OBSTACLE.filled())])?;
        }
        let line = |poses: &[Pose]| simplified(poses.iter().map(|p| (p.x, p.y)), (pixel, pixel));
        for (index, points) in self.paths.iter() {
            let style = colour(index).mix(0.45).stroke_width(7 * SCALE);
            chart.draw_series(LineSeries::new(line(points), style))?;
        }
        chart.draw_series(LineSeries::new(line(&track), INK.stroke_width(SCALE + 1)))?;
        let ends = || self.paths.iter().filter_map(|(index, points)| Some((index, points.last()?)));
        for (index, end) in ends() {
            let nose =
                (end.x + 20.0 * pixel * end.theta.cos(), end.y + 20.0 * pixel * end.theta.sin());
            let heading = colour(index).stroke_width(3 * SCALE);
            chart.draw_series(LineSeries::new([(end.x, end.y), nose], heading))?;
        }
        // Paths that end at one place have their labels in a column.
        let mut labels_at = BTreeMap::<_, i32>::new();
        for (index, end) in ends() {
            let place = [end.x, end.y].map(|metres| (metres / pixel / 18.0).round() as i64);
            let row = *labels_at.entry(place).and_modify(|row| *row += 1).or_default();
            let centre = (0, row * 19 * SCALE.cast_signed());
            let label = font(12).color(&WHITE).pos(Pos::new(HPos::Center, VPos::Center));
            chart.draw_series([EmptyElement::at((end.x, end.y))
                + Circle::new(centre, 9 * SCALE, colour(index).filled())
                + Text::new(index.to_string(), centre, label)])?;
        }
        let start =
            track.first().map(|pose| Circle::new((pose.x, pose.y), 3 * SCALE, INK.filled()));
        chart.draw_series(start).map(drop)
    }

    fn draw_speeds(&self, area: &Area<'_>) -> Drawn {
        let (duration, top) =
            (self.longest_approach(), self.highest(|point| point.speed).max(0.01) * 1.08);
        let mut chart =
            frame(area, "Final approach: speed")?.build_cartesian_2d(0.0..duration, 0.0..top)?;
        axes!(chart, "time (s)", "speed (m/s)", 6);
        for (style, line) in self.approach_lines(|point| point.speed, top) {
            chart.draw_series(LineSeries::new(line, style))?;
        }
        Ok(())
    }

    /// Distances span metres to fractions of a millimetre, so they are drawn as powers of ten.
    fn draw_distances(&self, area: &Area<'_>) -> Drawn {
        let decades = |metres: f64| metres.max(LEAST_DISTANCE).log10();
        let (low, high) =
            (decades(0.0), self.highest(|point| decades(point.distance)).max(-1.0) + 0.2);
        let duration = self.longest_approach();
        let mut chart = frame(area, "Final approach: distance (grey: tolerance)")?
            .build_cartesian_2d(0.0..duration, low..high)?;
        let millimetres = |decades: &f64| format!("{}", (10f64.powf(decades + 4.0)).round() / 10.0);
        axes!(chart, "time (s)", "to the end (mm)", 6, &millimetres);
        let tolerance = [(0.0, low), (duration, decades(self.tolerance).min(high))];
        chart.draw_series([Rectangle::new(tolerance, INK.mix(0.07).filled())])?;
        for (style, line) in self.approach_lines(|point| decades(point.distance), high - low) {
            chart.draw_series(LineSeries::new(line, style))?;
        }
        Ok(())
    }

    fn approach_lines(
        &self,
        value: impl Fn(&ApproachPoint) -> f64,
        span: f64,
    ) -> impl Iterator<Item = (ShapeStyle, Vec<Point>)> {
        let pixel =
            (self.longest_approach() / f64::from(WIDTH - MAP_WIDTH), span / f64::from(HEIGHT / 2));
        self.approaches.iter().map(move |(&index, Series { items, .. })| {
            let line = items.iter().map(|point| (point.time - items[0].time, value(point)));
            (colour(index).stroke_width(SCALE + 2), simplified(line, pixel))
        })
    }

    fn longest_approach(&self) -> f64 {
        let duration =
            |s: &Series<ApproachPoint>| Some(s.items.last()?.time - s.items.first()?.time);
        self.approaches.values().filter_map(duration).fold(0.1, f64::max) * 1.02
    }

    fn highest(&self, value: impl Fn(&ApproachPoint) -> f64) -> f64 {
        self.approaches.values().flat_map(|s| &s.items).map(value).fold(f64::MIN, f64::max)
    }
}

/// Draws a chart's grid and labels. Its type differs from chart to chart, hence a macro.
macro_rules! axes {
    ($chart:ident, $x:expr, $y:expr, $labels:expr) => {
        axes!($chart, $x, $y, $labels, &short)
    };
    ($chart:ident, $x:expr, $y:expr, $labels:expr, $format_y:expr) => {
        ($chart.configure_mesh().x_desc($x).y_desc($y).x_labels($labels).y_labels($labels))
            .x_label_formatter(&short)
            .y_label_formatter($format_y)
            .label_style(font(13))
            .max_light_lines(0)
            .set_all_tick_mark_size(3 * SCALE)
            .bold_line_style(GRID.stroke_width(SCALE))
            .axis_style(INK.mix(0.5).stroke_width(SCALE))
            .draw()?
    };
}
use axes;

fn frame<'a, 'b>(
    area: &'a Area<'b>,
    title: &str,
) -> Result<ChartBuilder<'a, 'a, SVGBackend<'b>>, DrawingAreaErrorKind<std::io::Error>> {
    let [top, right, bottom, left] = MARGINS.map(|margin| margin * SCALE);
    area.draw_text(title, &font(16), (left.cast_signed(), (14 * SCALE).cast_signed()))?;
    let mut builder = ChartBuilder::on(area);
    builder.margin_top(top).margin_right(right).margin_left(6 * SCALE).margin_bottom(6 * SCALE);
    builder.x_label_area_size(bottom - 6 * SCALE).y_label_area_size(left - 6 * SCALE);
    Ok(builder)
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size * SCALE).into_font().color(&INK)
}

fn colour(index: i32) -> RGBColor {
    COLOURS[index.unsigned_abs() as usize % COLOURS.len()]
}

fn short(value: &f64) -> String {
    format!("{}", (value * 1e4).round() / 1e4 + 0.0)
}

/// Ranges that hold all `poses`, with a metre equally long on both axes.
fn map_ranges(poses: impl Iterator<Item = Pose>) -> (Range<f64>, Range<f64>) {
    let widen = |(low, high): Point, value: f64| (low.min(value), high.max(value));
    let bounds = poses.map(|p| ((p.x, p.x), (p.y, p.y)));
    let (xs, ys) = bounds.reduce(|a, b| (widen(a.0, b.0.0), widen(a.1, b.1.0))).unwrap_or_default();
    let [top, right, bottom, left] = MARGINS;
    let (width, height) = (f64::from(MAP_WIDTH - left - right), f64::from(HEIGHT - top - bottom));
    let pixel = ((xs.1 - xs.0) / width).max((ys.1 - ys.0) / height).max(0.001) * 1.12;
    let around = |(low, high): Point, pixels: f64| {
        let (centre, half) = (low.midpoint(high), pixel * pixels / 2.0);
        centre - half..centre + half
    };
    (around(xs, width), around(ys, height))
}

/// The line without the points that would move it by less than a fraction of a `pixel`.
fn simplified(points: impl Iterator<Item = Point>, pixel: Point) -> Vec<Point> {
    let step = |from: Point, to: Point| ((to.0 - from.0) / pixel.0, (to.1 - from.1) / pixel.1);
    let mut kept: Vec<Point> = Vec::new();
    // The direction in which the line left the last point but one.
    let mut bearing: Option<Point> = None;
    for point in points {
        if let [.., anchor, last] = &mut kept[..] {
            let (x, y) = step(*anchor, point);
            let (old_x, old_y) = step(*anchor, *last);
            let length = old_x.hypot(old_y);
            bearing = bearing.or((length > 1.0).then_some((old_x / length, old_y / length)));
            let continues =
                |(dx, dy): Point| (dx * y - dy * x).abs() < 0.5 && dx * x + dy * y >= length - 0.5;
            if bearing.is_none_or(continues) {
                *last = point;
                continue;
            }
        }
        kept.push(point);
        bearing = None;
    }
    kept
}

/// Keeps every n-th item, and doubles n whenever it is full.
struct Series<T> {
    items: Vec<T>,
    stride: u64,
    offered: u64,
}

impl<T: Copy> Series<T> {
    fn new() -> Self {
        Self { items: Vec::new(), stride: 1, offered: 0 }
    }

    fn push(&mut self, item: T) {
        if self.items.len() == MAX_POINTS {
            self.items = self.items.iter().copied().step_by(2).collect();
            self.stride *= 2;
        }
        if self.offered.is_multiple_of(self.stride) {
            self.items.push(item);
        }
        self.offered += 1;
    }
}
