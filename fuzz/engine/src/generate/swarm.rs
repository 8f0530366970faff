//! The generator's own settings for one program, drawn from the first bytes of the input.
//!
//! A program that uses a few features densely meets their interplay far more often than one that
//! uses them all thinly.

use shakedown_core::Type;

use super::draw::Draw;
use super::feature::{Family, Feature, Features, Role};
use super::form::Carrier;
use super::settings::Settings;
use super::theme::{Theme, VARIATIONS};

const LARGE_SIZE: usize = 1500;

pub(super) struct Swarm {
    pub family: Family,
    pub theme: Option<&'static Theme>,
    pub features: Features,
    /// The features that add statements; one that is listed twice is used twice as often.
    pub palette: Vec<Feature>,
    /// The number of ops at which the program stops growing.
    pub size: usize,
    pub carrier: Carrier,
    /// The sizes and the element type of most values, which therefore fit each other.
    pub sizes: &'static [i64],
    pub element: Type,
}

impl Swarm {
    /// Draws from the features that are not `off`.
    pub fn new(draw: &mut Draw, settings: &Settings, off: Features) -> Self {
        let family = draw.choose(&settings.families).unwrap_or(Family::Tensor);
        if let Some(theme) = (family == Family::Optimizer).then(|| draw.choose(&settings.themes)).flatten() {
            return Self::of_theme(theme, draw, settings, off);
        }
        let drawn_size = draw.one_of([12, 20, 30, 45, 60]);
        let carrier = match (family, draw.one_in(3)) {
            (Family::Tensor, _) | (Family::Hostile, false) => Carrier::Tensor,
            _ => Carrier::Buffer,
        };
        let (sizes, element) = (draw_sizes(draw), draw_element(draw));
        let with_role = |role| Features::with_role(role, family, off).iter();
        let mut features: Features = with_role(Role::Variation).filter(|_| draw.flip()).collect();
        let mut palette: Vec<Feature> = with_role(Role::Staple).collect();
        for (role, most) in [(Role::Speciality, 4), (Role::Statement, 8)] {
            let choices: Vec<Feature> = with_role(role).collect();
            let count = draw.within(most / 2..=most) as usize;
            let drawn: Vec<Feature> = (0..most).filter_map(|_| draw.choose(&choices)).collect();
            palette.extend(drawn.into_iter().take(count));
        }
        features.extend(palette.iter().copied());
        features.extend(Some(Feature::FinalPrints).filter(|&always| !off.contains(always)));
        let drawn_size =
            if settings.large_odds.is_some_and(|odds| draw.one_in(odds)) { LARGE_SIZE } else { drawn_size };
        Self {
            family,
            features,
            palette,
            size: settings.size.unwrap_or(drawn_size),
            carrier,
            theme: None,
            sizes,
            element,
        }
    }

    fn of_theme(theme: &'static Theme, draw: &mut Draw, settings: &Settings, off: Features) -> Self {
        const SIZES: [&[i64]; 8] = [&[4], &[6], &[8], &[2, 3], &[4, 4], &[3, 4], &[1, 4], &[2, 2, 3]];
        let (size, sizes) = (draw.one_of([6, 10, 16, 24]), draw.one_of(SIZES));
        let element = Some(draw_element(draw))
            .filter(|_| !theme.staples.contains(&Feature::IndexTrees))
            .unwrap_or(Type::INDEX);
        let mut features: Vec<Feature> = VARIATIONS.into_iter().filter(|_| draw.flip()).collect();
        features.extend([Feature::Subjects, Feature::FinalPrints, Feature::PrintVectors]);
        features.extend(theme.carrier.is_none().then_some(Feature::EdgeValues));
        let mut palette = theme.staples.to_vec();
        let count = draw.within(0..=theme.extras.len() as i64 / 3 + 1);
        palette.extend((0..count).filter_map(|_| draw.choose(theme.extras)));
        palette.retain(|&feature| !off.contains(feature));
        features.retain(|&feature| !off.contains(feature));
        Self {
            family: Family::Optimizer,
            features: features.into_iter().chain(palette.iter().copied()).collect(),
            palette,
            size: settings.size.unwrap_or(size),
            carrier: theme.carrier.unwrap_or(Carrier::Buffer),
            theme: Some(theme),
            sizes,
            element,
        }
    }
}

pub(super) fn draw_sizes(draw: &mut Draw) -> &'static [i64] {
    const SIZES: [&[i64]; 12] =
        [&[4], &[4], &[2], &[3], &[6], &[2, 2], &[3, 3], &[2, 3], &[4, 2], &[1, 3], &[2, 1, 2], &[]];
    draw.one_of(SIZES)
}

pub(super) fn draw_element(draw: &mut Draw) -> Type {
    draw.one_of([
        Type::I32,
        Type::I32,
        Type::I32,
        Type::F32,
        Type::F32,
        Type::I64,
        Type::F64,
        Type::I16,
        Type::I8,
        Type::INDEX,
    ])
}
