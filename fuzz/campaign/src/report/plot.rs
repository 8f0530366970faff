//! Findings over time, from which a reader can tell whether a longer run would find more.

use serde::Serialize;

use super::Report;
use super::overview::duration;

const WIDTH: f64 = 400.0;
const HEIGHT: f64 = 130.0;
const MOST_TICKS: f64 = 5.0;
const TIME_STEPS: [f64; 14] =
    [1.0, 2.0, 5.0, 10.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, 3600.0, 7200.0, 21_600.0, 86_400.0];
const COUNT_STEPS: [f64; 9] = [1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0, 500.0];

/// Positions are in the units of the picture, with the origin at its top left.
#[derive(Serialize)]
pub struct Plot {
    width: f64,
    height: f64,
    /// The steps of an SVG path.
    path: String,
    times: Vec<(f64, String)>,
    counts: Vec<(f64, u64)>,
    /// Where each campaign ended.
    ends: Vec<f64>,
    reading: String,
}

impl Plot {
    pub fn of(report: &Report) -> Self {
        let found = report.findings.iter().filter(|entry| !entry.is_carried_over);
        let mut times: Vec<f64> = found.map(|entry| entry.record.found_at).collect();
        times.sort_by(f64::total_cmp);
        let longest = report.campaigns.iter().map(|campaign| campaign.seconds).fold(1.0, f64::max);
        let most = times.len().max(1) as f64;
        let x = |time: f64| (WIDTH * (time / longest).clamp(0.0, 1.0)).round();
        let y = |count: f64| (HEIGHT * (1.0 - count / most)).round();
        let steps = times.iter().zip(1..).map(|(&time, count)| format!(" H{} V{}", x(time), y(count.into())));
        Self {
            width: WIDTH,
            height: HEIGHT,
            path: format!("M0,{HEIGHT}{} H{WIDTH}", String::from_iter(steps)),
            times: ticks(longest, &TIME_STEPS).map(|time| (x(time), duration(time))).collect(),
            counts: ticks(most, &COUNT_STEPS).map(|count| (y(count), count as u64)).collect(),
            ends: report.campaigns.iter().map(|campaign| x(campaign.seconds)).collect(),
            reading: reading(report, &times, longest),
        }
    }
}

fn ticks(end: f64, steps: &[f64]) -> impl Iterator<Item = f64> + use<> {
    let step = steps.iter().copied().find(|step| end / step <= MOST_TICKS).unwrap_or(end / MOST_TICKS);
    (0..=(end / step) as u32).map(move |number| f64::from(number) * step)
}

fn reading(report: &Report, times: &[f64], longest: f64) -> String {
    let (triage, all) = report.campaigns.iter().fold((0.0, 0.0), |(triage, all), campaign| {
        (triage + campaign.reducing_seconds, all + campaign.seconds)
    });
    let Some(&last) = times.last() else { return "This run hit no finding.".into() };
    let late = times.iter().filter(|&&time| time > 0.75 * longest).count();
    let outlook = match late {
        0 => format!("The last finding came at {}, so the run had levelled off.", duration(last)),
        _ => format!(
            "{late} of {} came in the last quarter, so a longer run would likely find more.",
            times.len()
        ),
    };
    format!("{outlook} Triage took {:.0}% of the time.", 100.0 * triage / f64::max(all, 1.0))
}
