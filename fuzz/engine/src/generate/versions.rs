//! What older releases of MLIR lack, or spell in another way than we print it.

use shakedown_core::OpKind;

use super::{Feature, Settings};

/// The oldest release that programs can be fitted to.
pub const OLDEST_MLIR: u32 = 16;

/// The features, ops, passes and options that the release with this number does not read. They are left out
/// for every release before it too, and for those after it up to the next one that was compared.
const MISSING: [(std::ops::Range<u32>, &[&str]); 2] = [(0..22, &[]), (0..19, &[])];

impl Settings {
    /// Switches off what the release of MLIR with this major `version` cannot read.
    pub fn fit_mlir(&mut self, version: u32) {
        for &name in
            MISSING.iter().filter(|(releases, _)| releases.contains(&version)).flat_map(|(_, names)| *names)
        {
            match (Feature::named(name), OpKind::from_name(name)) {
                (Some(feature), _) => self.features_off.extend([feature]),
                (_, Some(kind)) => self.ops_off.extend([kind]),
                _ => self.flags_off.extend([name.into()]),
            }
        }
    }
}
