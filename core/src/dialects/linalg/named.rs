//! The named structured ops, one line each: their loops, how each operand is indexed, and their scalar body.
//!
//! A letter is a loop. Operands are separated by commas and the output comes last; loops that it lacks are
//! reductions. `D`, `H` and `W` are sliding windows: `W` stands for `w * stride + x * dilation`.

use super::body::Formula;
use crate::OpKind;
use crate::affine::{AffineExpr, AffineMap};

#[derive(Clone, Copy)]
pub struct Named {
    /// `None` for an op that has one parallel loop for each dimension of its output.
    pub nest: Option<Nest>,
    pub formula: Formula,
}

#[derive(Clone, Copy)]
pub struct Nest {
    pub loops: &'static str,
    pub operands: &'static str,
}

/// Each window letter, with the loops over the output and over the filter that it combines.
const WINDOWS: [(char, char, char); 3] = [('D', 'd', 'z'), ('H', 'h', 'y'), ('W', 'w', 'x')];

impl Named {
    pub fn of(kind: OpKind) -> Option<Self> {
        use Formula::{Apply, Convert, OffsetProduct, Pool, Product, Random};
        use OpKind::*;
        let pointwise = |formula| Some(Self { nest: None, formula });
        let looped = |loops, operands, formula| Some(Self { nest: Some(Nest { loops, operands }), formula });
        match kind {
            LinalgAbs => pointwise(Apply("abs")),
            LinalgCeil => pointwise(Apply("ceil")),
            LinalgErf => pointwise(Apply("erf")),
            LinalgExp => pointwise(Apply("exp")),
            LinalgFloor => pointwise(Apply("floor")),
            LinalgLog => pointwise(Apply("log")),
            LinalgNegf => pointwise(Apply("negf")),
            LinalgReciprocal => pointwise(Apply("reciprocal")),
            LinalgRound => pointwise(Apply("round")),
            LinalgRsqrt => pointwise(Apply("rsqrt")),
            LinalgSqrt => pointwise(Apply("sqrt")),
            LinalgSquare => pointwise(Apply("square")),
            LinalgTanh => pointwise(Apply("tanh")),
            LinalgAdd => pointwise(Apply("add")),
            LinalgSub => pointwise(Apply("sub")),
            LinalgMul => pointwise(Apply("mul")),
            LinalgDiv => pointwise(Apply("div")),
            LinalgDivUnsigned => pointwise(Apply("div_unsigned")),
            LinalgMax => pointwise(Apply("max_signed")),
            LinalgMin => pointwise(Apply("min_signed")),
            LinalgPowf => pointwise(Apply("powf")),
            LinalgSelect => pointwise(Apply("select")),
            LinalgCopy | LinalgFill => pointwise(Convert),
            LinalgFillRng2d => looped("mn", ",,,mn", Random),
            LinalgDot => looped("k", "k,k,", Product),
            LinalgMatvec => looped("mk", "mk,k,m", Product),
            LinalgVecmat => looped("nk", "k,kn,n", Product),
            LinalgMatmul => looped("mnk", "mk,kn,mn", Product),
            LinalgQuantizedMatmul => looped("mnk", "mk,kn,,,mn", OffsetProduct),
            LinalgBatchMatvec => looped("bmk", "bmk,bk,bm", Product),
            LinalgBatchVecmat => looped("bnk", "bk,bkn,bn", Product),
            LinalgBatchMatmul => looped("bmnk", "bmk,bkn,bmn", Product),
            LinalgBatchReduceMatmul => looped("bmnk", "bmk,bkn,mn", Product),
            LinalgQuantizedBatchMatmul => looped("bmnk", "bmk,bkn,,,bmn", OffsetProduct),
            LinalgMmt4d => looped("mnkijl", "mkil,nkjl,mnij", Product),
            LinalgBatchMmt4d => looped("bmnkijl", "bmkil,bnkjl,bmnij", Product),
            LinalgConv1d => looped("wx", "W,x,w", Product),
            LinalgConv2d => looped("hwyx", "HW,yx,hw", Product),
            LinalgConv3d => looped("dhwzyx", "DHW,zyx,dhw", Product),
            LinalgConv1dNwcWcf => looped("nwfxc", "nWc,xcf,nwf", Product),
            LinalgConv1dNcwFcw => looped("nfwcx", "ncW,fcx,nfw", Product),
            LinalgConv2dNhwcHwcf => looped("nhwfyxc", "nHWc,yxcf,nhwf", Product),
            LinalgConv2dNhwcHwcfQ => looped("nhwfyxc", "nHWc,yxcf,,,nhwf", OffsetProduct),
            LinalgConv2dNhwcFhwc => looped("nhwfyxc", "nHWc,fyxc,nhwf", Product),
            LinalgConv2dNhwcFhwcQ => looped("nhwfyxc", "nHWc,fyxc,,,nhwf", OffsetProduct),
            LinalgConv2dNchwFchw => looped("nfhwcyx", "ncHW,fcyx,nfhw", Product),
            LinalgConv2dNchwFchwQ => looped("nfhwcyx", "ncHW,fcyx,,,nfhw", OffsetProduct),
            LinalgConv2dNgchwFgchw => looped("ngfhwcyx", "ngcHW,fgcyx,ngfhw", Product),
            LinalgConv2dNgchwGfchw => looped("ngfhwcyx", "ngcHW,gfcyx,ngfhw", Product),
            LinalgConv2dNgchwGfchwQ => looped("ngfhwcyx", "ngcHW,gfcyx,,,ngfhw", OffsetProduct),
            LinalgConv2dNhwgcGfhwc => looped("nhwgfyxc", "nHWgc,gfyxc,nhwgf", Product),
            LinalgConv2dNhwgcGfhwcQ => looped("nhwgfyxc", "nHWgc,gfyxc,,,nhwgf", OffsetProduct),
            LinalgConv3dNdhwcDhwcf => looped("ndhwfzyxc", "nDHWc,zyxcf,ndhwf", Product),
            LinalgConv3dNdhwcDhwcfQ => looped("ndhwfzyxc", "nDHWc,zyxcf,,,ndhwf", OffsetProduct),
            LinalgConv3dNcdhwFcdhw => looped("nfdhwczyx", "ncDHW,fczyx,nfdhw", Product),
            LinalgDepthwiseConv1dNwcWc => looped("nwcx", "nWc,xc,nwc", Product),
            LinalgDepthwiseConv1dNcwCw => looped("nwcx", "ncW,cx,ncw", Product),
            LinalgDepthwiseConv1dNwcWcm => looped("nwcmx", "nWc,xcm,nwcm", Product),
            LinalgDepthwiseConv2dNhwcHwc => looped("nhwcyx", "nHWc,yxc,nhwc", Product),
            LinalgDepthwiseConv2dNhwcHwcQ => looped("nhwcyx", "nHWc,yxc,,,nhwc", OffsetProduct),
            LinalgDepthwiseConv2dNchwChw => looped("nhwcyx", "ncHW,cyx,nchw", Product),
            LinalgDepthwiseConv2dNhwcHwcm => looped("nhwcmyx", "nHWc,yxcm,nhwcm", Product),
            LinalgDepthwiseConv2dNhwcHwcmQ => looped("nhwcmyx", "nHWc,yxcm,,,nhwcm", OffsetProduct),
            LinalgDepthwiseConv3dNdhwcDhwc => looped("ndhwzyxc", "nDHWc,zyxc,ndhwc", Product),
            LinalgDepthwiseConv3dNcdhwCdhw => looped("ndhwzyxc", "ncDHW,czyx,ncdhw", Product),
            LinalgDepthwiseConv3dNdhwcDhwcm => looped("ndhwmzyxc", "nDHWc,zyxcm,ndhwcm", Product),
            LinalgPoolingNwcSum => looped("nwcx", "nWc,x,nwc", Pool("add")),
            LinalgPoolingNwcMax => looped("nwcx", "nWc,x,nwc", Pool("max_signed")),
            LinalgPoolingNwcMin => looped("nwcx", "nWc,x,nwc", Pool("min_signed")),
            LinalgPoolingNwcMaxUnsigned => looped("nwcx", "nWc,x,nwc", Pool("max_unsigned")),
            LinalgPoolingNwcMinUnsigned => looped("nwcx", "nWc,x,nwc", Pool("min_unsigned")),
            LinalgPoolingNcwSum => looped("ncwx", "ncW,x,ncw", Pool("add")),
            LinalgPoolingNcwMax => looped("ncwx", "ncW,x,ncw", Pool("max_signed")),
            LinalgPoolingNhwcSum => looped("nhwcyx", "nHWc,yx,nhwc", Pool("add")),
            LinalgPoolingNhwcMax => looped("nhwcyx", "nHWc,yx,nhwc", Pool("max_signed")),
            LinalgPoolingNhwcMin => looped("nhwcyx", "nHWc,yx,nhwc", Pool("min_signed")),
            LinalgPoolingNhwcMaxUnsigned => looped("nhwcyx", "nHWc,yx,nhwc", Pool("max_unsigned")),
            LinalgPoolingNhwcMinUnsigned => looped("nhwcyx", "nHWc,yx,nhwc", Pool("min_unsigned")),
            LinalgPoolingNchwSum => looped("nchwyx", "ncHW,yx,nchw", Pool("add")),
            LinalgPoolingNchwMax => looped("nchwyx", "ncHW,yx,nchw", Pool("max_signed")),
            LinalgPoolingNdhwcSum => looped("ndhwczyx", "nDHWc,zyx,ndhwc", Pool("add")),
            LinalgPoolingNdhwcMax => looped("ndhwczyx", "nDHWc,zyx,ndhwc", Pool("max_signed")),
            LinalgPoolingNdhwcMin => looped("ndhwczyx", "nDHWc,zyx,ndhwc", Pool("min_signed")),
            _ => None,
        }
    }
}

impl Nest {
    /// How many sliding windows the first operand has: none, unless this is a convolution or a pooling.
    pub fn window_count(self) -> usize {
        self.operands.bytes().filter(u8::is_ascii_uppercase).count()
    }

    /// One map for each operand. `steps` gives the stride and the dilation of a window from its number.
    pub fn maps(self, steps: impl Fn(usize) -> (i64, i64)) -> Vec<AffineMap> {
        let dim = |letter: char| AffineExpr::Dim(self.loops.find(letter).unwrap_or_default());
        let windows = &WINDOWS[WINDOWS.len().saturating_sub(self.window_count())..];
        let subscript = |letter: char| match windows.iter().enumerate().find(|(_, window)| window.0 == letter)
        {
            Some((number, &(_, output, filter))) => {
                let (stride, dilation) = steps(number);
                dim(output) * AffineExpr::Constant(stride) + dim(filter) * AffineExpr::Constant(dilation)
            }
            None => dim(letter),
        };
        let map = |letters: &str| AffineMap {
            dims: self.loops.len(),
            symbols: 0,
            results: letters.chars().map(subscript).collect(),
        };
        self.operands.split(',').map(map).collect()
    }
}
