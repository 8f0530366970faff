//! Strided parts of an array, and how two of them lie to each other. Both are taken to be in bounds.

use smallvec::SmallVec;

use super::{List, Term, Terms};

/// The indices `offset`, `offset + stride`, and so on, of one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub offset: Term,
    pub size: Term,
    pub stride: Term,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Window(pub SmallVec<[Span; 4]>);

pub enum Overlap<Part> {
    None,
    /// What they share, in the indices of the first and of the second.
    Shared(Part, Part),
    Unknown,
}

impl Span {
    pub fn new(offset: Term, size: Term) -> Self {
        Self { offset, size, stride: Term::ONE }
    }
}

impl FromIterator<Span> for Window {
    fn from_iter<I: IntoIterator<Item = Span>>(spans: I) -> Self {
        Self(
            spans
                .into_iter()
                .map(|span| if span.size == Term::ONE { Span::new(span.offset, span.size) } else { span })
                .collect(),
        )
    }
}

impl Window {
    pub fn new(offsets: &[Term], sizes: &[Term]) -> Self {
        offsets.iter().zip(sizes).map(|(&offset, &size)| Span::new(offset, size)).collect()
    }

    pub fn whole(shape: &[Term]) -> Self {
        shape.iter().map(|&size| Span::new(Term::ZERO, size)).collect()
    }

    pub fn element(indices: &[Term]) -> Self {
        indices.iter().map(|&index| Span::new(index, Term::ONE)).collect()
    }

    pub fn sizes(&self) -> List {
        self.0.iter().map(|span| span.size).collect()
    }

    pub fn offsets(&self) -> List {
        self.0.iter().map(|span| span.offset).collect()
    }

    pub fn is_whole(&self, shape: &[Term]) -> bool {
        self.0.iter().zip(shape).all(|(&span, &size)| span == Span::new(Term::ZERO, size))
    }

    /// As the arguments of a term.
    pub fn flatten(&self) -> impl Iterator<Item = Term> {
        self.0.iter().flat_map(|span| [span.offset, span.size, span.stride])
    }

    pub fn from_args(args: &[Term]) -> Self {
        args.chunks(3).map(|span| Span { offset: span[0], size: span[1], stride: span[2] }).collect()
    }
}

impl Terms {
    /// The part `inner` of the part `outer`.
    pub fn compose(&self, outer: &Window, inner: &Window) -> Window {
        let span = |(outer, inner): (&Span, &Span)| Span {
            offset: self.add(outer.offset, self.multiply(inner.offset, outer.stride)),
            size: inner.size,
            stride: self.multiply(inner.stride, outer.stride),
        };
        outer.0.iter().zip(&inner.0).map(span).collect()
    }

    pub fn last_index(&self, span: Span) -> Term {
        self.add(span.offset, self.multiply(self.subtract(span.size, Term::ONE), span.stride))
    }

    /// False if it is not known.
    pub fn is_within(&self, span: Span, extent: Term) -> bool {
        let is_inside = |index| self.bounds(index).0 >= 0 && self.bounds(self.subtract(index, extent)).1 < 0;
        span == Span::new(Term::ZERO, extent) || is_inside(span.offset) && is_inside(self.last_index(span))
    }

    pub fn overlap(&self, first: &Window, second: &Window) -> Overlap<Window> {
        let pairs = || first.0.iter().copied().zip(second.0.iter().copied());
        if pairs().any(|(a, b)| self.are_apart(a, b)) {
            return Overlap::None;
        }
        match pairs().map(|(a, b)| self.shared_span(a, b)).collect::<Option<SmallVec<[_; 4]>>>() {
            Some(spans) => {
                Overlap::Shared(spans.iter().map(|it| it.0).collect(), spans.iter().map(|it| it.1).collect())
            }
            None => Overlap::Unknown,
        }
    }

    /// The offset, size and stride, if all are known.
    pub fn known_span(&self, span: Span) -> Option<[i64; 3]> {
        Some([self.as_int(span.offset)?, self.as_int(span.size)?, self.as_int(span.stride)?])
    }

    fn are_apart(&self, a: Span, b: Span) -> bool {
        if let Some((a, b)) = self.known_span(a).zip(self.known_span(b)) {
            let hull = |[offset, size, stride]: [i64; 3]| {
                let last = offset.saturating_add((size - 1).saturating_mul(stride));
                (offset.min(last), offset.max(last))
            };
            let misses = |[offset, size, stride]: [i64; 3], other: [i64; 3]| {
                (size == 1 || stride == other[2])
                    && offset.wrapping_sub(other[0]).checked_rem(other[2]).is_some_and(|rest| rest != 0)
            };
            return hull(a).1 < hull(b).0 || hull(b).1 < hull(a).0 || misses(a, b) || misses(b, a);
        }
        let precedes = |a, b: Span| self.bounds(self.subtract(self.last_index(a), b.offset)).1 < 0;
        a != b
            && self.bounds(a.stride).0 > 0
            && self.bounds(b.stride).0 > 0
            && (precedes(a, b) || precedes(b, a))
    }

    fn shared_span(&self, a: Span, b: Span) -> Option<(Span, Span)> {
        let all = |span: Span| Span::new(Term::ZERO, span.size);
        if a == b {
            return Some((all(a), all(b)));
        }
        if let Some(([a_start, a_size, 1], [b_start, b_size, 1])) = self.known_span(a).zip(self.known_span(b))
        {
            let start = a_start.max(b_start);
            let size = self.int(a_start.checked_add(a_size)?.min(b_start.checked_add(b_size)?) - start);
            return Some((
                Span::new(self.int(start - a_start), size),
                Span::new(self.int(start - b_start), size),
            ));
        }
        let a_in_b = self.place_within(a, b).map(|place| (all(a), place));
        a_in_b.or_else(|| self.place_within(b, a).map(|place| (place, all(b))))
    }

    /// `inner` in the indices of `outer`, if it surely lies within that.
    fn place_within(&self, inner: Span, outer: Span) -> Option<Span> {
        let offset = self.subtract(inner.offset, outer.offset);
        if outer.stride == Term::ONE {
            let place = Span { offset, ..inner };
            let is_inside = self.bounds(inner.stride).0 > 0
                && self.bounds(offset).0 >= 0
                && self.bounds(self.subtract(self.last_index(place), outer.size)).1 < 0;
            return is_inside.then_some(place);
        }
        let ([_, size, stride], [_, outer_size, step]) =
            self.known_span(inner).zip(self.known_span(outer))?;
        let exact = |number: i64| (number.checked_rem(step)? == 0).then(|| number / step);
        let (first, stride) = (exact(self.as_int(offset)?)?, if size == 1 { 1 } else { exact(stride)? });
        let last = first.checked_add((size - 1).checked_mul(stride)?)?;
        let place = Span { offset: self.int(first), size: inner.size, stride: self.int(stride) };
        [first, last].iter().all(|index| (0..outer_size).contains(index)).then_some(place)
    }
}
