//! MLIR's floating-point formats, with their keywords and widths.

macro_rules! float_kinds {
    ($($kind:ident $keyword:literal $width:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum FloatKind { $($kind,)* }

        impl FloatKind {
            pub const ALL: &[Self] = &[$(Self::$kind,)*];

            pub fn from_keyword(keyword: &str) -> Option<Self> {
                match keyword { $($keyword => Some(Self::$kind),)* _ => None }
            }

            pub fn keyword(self) -> &'static str {
                match self { $(Self::$kind => $keyword,)* }
            }

            pub fn width(self) -> u32 {
                match self { $(Self::$kind => $width,)* }
            }
        }
    };
}

float_kinds! {
    F4E2M1FN "f4E2M1FN" 4,
    F6E2M3FN "f6E2M3FN" 6,
    F6E3M2FN "f6E3M2FN" 6,
    F8E3M4 "f8E3M4" 8,
    F8E4M3 "f8E4M3" 8,
    F8E4M3FN "f8E4M3FN" 8,
    F8E4M3FNUZ "f8E4M3FNUZ" 8,
    F8E4M3B11FNUZ "f8E4M3B11FNUZ" 8,
    F8E5M2 "f8E5M2" 8,
    F8E5M2FNUZ "f8E5M2FNUZ" 8,
    F8E8M0FNU "f8E8M0FNU" 8,
    BF16 "bf16" 16,
    F16 "f16" 16,
    TF32 "tf32" 19,
    F32 "f32" 32,
    F64 "f64" 64,
    F80 "f80" 80,
    F128 "f128" 128,
}
