//! A memref: a buffer, and the steps that lead from all of it to the part that is seen.
//!
//! Reading takes the steps as a tensor program would, and writing takes them back. The offset and strides are kept
//! only to check casts and to compare addresses.

use smallvec::SmallVec;

use super::super::domain::{Head, Key, List, Overlap, Span, Term, Terms, Window};
use super::BufferId;

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Slice(Window),
    Reshape(List),
    Transpose(Vec<usize>),
    /// From bytes to elements of the type that the key stands for.
    Decode(Key, List),
}

#[derive(Clone, Debug)]
pub struct View {
    pub buffer: BufferId,
    /// Each with the level of the scope that took it.
    pub steps: SmallVec<[(Step, u32); 2]>,
    pub sizes: List,
    /// What the offset and strides count from: zero, or the shift and the element type of a `memref.view`.
    pub base: Term,
    pub offset: Term,
    pub strides: List,
    /// The base that `extract_strided_metadata` gives, which is only good for freeing and for new views.
    pub is_bare: bool,
}

/// How two views of one buffer lie to each other.
#[derive(PartialEq)]
pub enum Sharing {
    Nothing,
    /// Each element at the same indices.
    All,
    Something,
    Unknown,
}

impl PartialEq for View {
    fn eq(&self, other: &Self) -> bool {
        (self.buffer, self.is_bare, self.steps.len()) == (other.buffer, other.is_bare, other.steps.len())
            && self.common_steps(other) == self.steps.len()
    }
}

impl Step {
    pub fn apply(&self, terms: &Terms, array: Term) -> Term {
        match self {
            Self::Slice(window) => terms.slice(array, window),
            Self::Reshape(shape) => terms.reshape(array, shape),
            Self::Transpose(order) => terms.transpose(array, order),
            Self::Decode(element, shape) => terms.decode(array, *element, shape),
        }
    }
}

pub fn read_through(terms: &Terms, whole: Term, steps: &[(Step, u32)]) -> Term {
    steps.iter().fold(whole, |array, (step, _)| step.apply(terms, array))
}

/// What becomes of `whole` when the part that `steps` lead to becomes `part`.
pub fn write_through(terms: &Terms, whole: Term, steps: &[(Step, u32)], part: Term) -> Term {
    let Some(((step, _), rest)) = steps.split_first() else { return part };
    let inner =
        if rest.is_empty() { part } else { write_through(terms, step.apply(terms, whole), rest, part) };
    match step {
        Step::Slice(window) => terms.insert(whole, inner, window),
        Step::Reshape(_) => terms.reshape(inner, terms.shape(whole)),
        Step::Transpose(order) => terms.transpose(inner, &inverse(order)),
        Step::Decode(element, _) => terms.array(Head::Encode(*element), [inner], terms.shape(whole)),
    }
}

pub fn inverse(order: &[usize]) -> Vec<usize> {
    (0..order.len()).filter_map(|dim| order.iter().position(|&other| other == dim)).collect()
}

pub fn row_major(terms: &Terms, sizes: &[Term]) -> List {
    (1..=sizes.len()).map(|dim| terms.product(&sizes[dim..])).collect()
}

impl View {
    /// Whether a stride of zero may put several of its elements in one place.
    pub fn may_repeat_elements(&self, terms: &Terms) -> bool {
        let may_repeat = |span: &Span| {
            let (least, most) = terms.bounds(span.stride);
            (least..=most).contains(&0) && terms.bounds(span.size).1 > 1
        };
        self.steps
            .iter()
            .any(|(step, _)| matches!(step, Step::Slice(window) if window.0.iter().any(may_repeat)))
    }

    pub fn slice(&self, terms: &Terms, window: &Window, level: u32) -> Self {
        if window.is_whole(&self.sizes) {
            return self.clone();
        }
        let strides =
            window.0.iter().zip(&self.strides).map(|(span, &stride)| terms.multiply(span.stride, stride));
        let offset = self.address(terms, &window.offsets());
        Self { offset, ..self.after(Step::Slice(window.clone()), level, window.sizes(), strides.collect()) }
    }

    pub fn reshape(&self, sizes: List, strides: List, level: u32) -> Self {
        if sizes == self.sizes {
            return Self { strides, ..self.clone() };
        }
        self.after(Step::Reshape(sizes.clone()), level, sizes, strides)
    }

    pub fn transpose(&self, order: Vec<usize>, level: u32) -> Self {
        let [sizes, strides] =
            [&self.sizes, &self.strides].map(|list| order.iter().map(|&dim| list[dim]).collect());
        self.after(Step::Transpose(order), level, sizes, strides)
    }

    /// These bytes as dense elements.
    pub fn decode(&self, terms: &Terms, element: Key, sizes: List, level: u32) -> Self {
        let (base, strides) = (terms.scalar(Head::Decode(element), [self.offset]), row_major(terms, &sizes));
        Self {
            base,
            offset: Term::ZERO,
            ..self.after(Step::Decode(element, sizes.clone()), level, sizes, strides)
        }
    }

    pub fn address(&self, terms: &Terms, indices: &[Term]) -> Term {
        let steps = indices.iter().zip(&self.strides).map(|(&index, &stride)| terms.multiply(index, stride));
        steps.fold(self.offset, |address, step| terms.add(address, step))
    }

    pub fn is_empty(&self) -> bool {
        self.sizes.contains(&Term::ZERO)
    }

    pub fn common_steps(&self, other: &Self) -> usize {
        self.steps.iter().zip(&other.steps).take_while(|(ours, theirs)| ours.0 == theirs.0).count()
    }

    pub fn sharing(&self, terms: &Terms, other: &Self) -> Sharing {
        if self.buffer != other.buffer || self.is_empty() || other.is_empty() {
            return Sharing::Nothing;
        }
        let origin = Window::whole(&self.sizes).offsets();
        let mut strides = self.strides.iter().zip(&other.strides).zip(&self.sizes);
        if (self.base, &self.sizes) == (other.base, &other.sizes)
            && self.address(terms, &origin) == other.address(terms, &origin)
            && strides.all(|((ours, theirs), &size)| ours == theirs || size == Term::ONE)
        {
            return Sharing::All;
        }
        let common = self.common_steps(other);
        let ((ours, we_fill_it), (theirs, they_fill_it)) =
            (self.hull(terms, common), other.hull(terms, common));
        let is_plain =
            |view: &Self| terms.as_ints(&view.sizes).is_some() && !view.strides.contains(&Term::ZERO);
        let is_sure = is_plain(self) && is_plain(other);
        match ours.zip(theirs).map(|(ours, theirs)| terms.overlap(&ours, &theirs)) {
            Some(Overlap::None) => Sharing::Nothing,
            Some(Overlap::Shared(..)) | None if is_sure && we_fill_it && they_fill_it => Sharing::Something,
            _ if self.lies_before(terms, other) || other.lies_before(terms, self) => Sharing::Nothing,
            _ => Sharing::Unknown,
        }
    }

    fn lies_before(&self, terms: &Terms, other: &Self) -> bool {
        let last: List = self.sizes.iter().map(|&size| terms.subtract(size, Term::ONE)).collect();
        self.base == other.base
            && self.strides.iter().chain(&other.strides).all(|&stride| terms.bounds(stride).0 >= 0)
            && terms.bounds(terms.subtract(self.address(terms, &last), other.offset)).1 < 0
    }

    /// A window, if not the whole, around what the steps from number `first` on lead to, and whether they fill it.
    fn hull(&self, terms: &Terms, first: usize) -> (Option<Window>, bool) {
        let (mut hull, mut steps) = (None::<Window>, self.steps[first..].iter().map(|step| &step.0));
        while let Some(Step::Slice(window)) = steps.next() {
            hull = Some(hull.map_or_else(|| window.clone(), |outer| terms.compose(&outer, window)));
        }
        (hull, !steps.any(|step| matches!(step, Step::Slice(_))))
    }

    fn after(&self, step: Step, level: u32, sizes: List, strides: List) -> Self {
        let steps = self.steps.iter().cloned().chain([(step, level)]).collect();
        Self { steps, sizes, strides, ..*self }
    }
}
