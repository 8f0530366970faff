//! Moving data: slices, insertions, reshapes, transposes and loads, each rewritten to a normal form.
//!
//! Every rule keeps each element, so a copy that is made, dropped or made in another place leaves the same term. A
//! slice or a load costs a step for each insertion that it looks past, and all else a constant.

use shakedown_core::Shape;

use super::{Head, Key, List, Overlap, Span, Term, Terms, Window};

impl Terms {
    pub fn undefined(&self, shape: &[Term]) -> Term {
        self.array(Head::Undefined, [], shape)
    }

    pub fn splat(&self, element: Term, shape: &[Term]) -> Term {
        if element == Term::UNDEFINED {
            self.undefined(shape)
        } else {
            self.array(Head::Splat, [element], shape)
        }
    }

    /// In row-major order.
    pub fn elements(&self, elements: &[Term], shape: &[Term]) -> Term {
        match elements {
            [first, rest @ ..] if rest.iter().all(|other| other == first) => self.splat(*first, shape),
            _ => self.array(Head::Elements, elements.iter().copied(), shape),
        }
    }

    /// The array, what goes into it and where.
    pub fn as_insert(&self, array: Term) -> Option<(Term, Term, Window)> {
        let args = self.args(array);
        (self.head(array) == Head::Insert).then(|| (args[0], args[1], Window::from_args(&args[2..])))
    }

    pub fn without_reshape(&self, array: Term) -> Term {
        if self.head(array) == Head::Reshape { self.args(array)[0] } else { array }
    }

    pub fn slice(&self, mut array: Term, window: &Window) -> Term {
        let sizes = window.sizes();
        if window.is_whole(self.shape(array)) {
            return array;
        } else if sizes.contains(&Term::ZERO) {
            return self.undefined(&sizes);
        }
        let mut patches = Vec::new();
        let mut result = loop {
            let Some((base, source, place)) = self.as_insert(array).filter(|_| self.burn()) else {
                break self.slice_of_other(array, window, &sizes);
            };
            match self.overlap(window, &place) {
                Overlap::None => {}
                Overlap::Shared(here, there) if here.is_whole(&sizes) => break self.slice(source, &there),
                Overlap::Shared(here, there) => patches.push((self.slice(source, &there), here)),
                Overlap::Unknown => break self.slice_of_other(array, window, &sizes),
            }
            array = base;
        };
        for (patch, place) in patches.iter().rev() {
            result = self.insert(result, *patch, place);
        }
        result
    }

    /// `source` has the sizes of `window`.
    pub fn insert(&self, mut array: Term, source: Term, window: &Window) -> Term {
        let shape = self.shape(array);
        if window.is_whole(shape) {
            return source;
        } else if window.sizes().contains(&Term::ZERO) {
            return array;
        }
        while let Some((base, _, place)) = self.as_insert(array)
            && matches!(self.overlap(&place, window), Overlap::Shared(part, _) if part.is_whole(&place.sizes()))
        {
            array = base;
        }
        let may_be_there =
            self.head(array) != Head::Insert || self.head(self.without_reshape(source)) == Head::Slice;
        if may_be_there && self.slice(array, window) == source {
            return array;
        }
        self.array(Head::Insert, [array, source].into_iter().chain(window.flatten()), shape)
    }

    pub fn reshape(&self, array: Term, shape: &[Term]) -> Term {
        let array = self.without_reshape(array);
        match self.head(array) {
            _ if self.shape(array) == shape => array,
            head @ (Head::Undefined | Head::Clobbered | Head::Splat | Head::Elements) => {
                self.array(head, self.args(array).iter().copied(), shape)
            }
            _ => self.array(Head::Reshape, [array], shape),
        }
    }

    /// Dimension `d` of the result is dimension `order[d]` of `array`.
    pub fn transpose(&self, array: Term, order: &[usize]) -> Term {
        let sizes = self.shape(array);
        let shape: List = order.iter().map(|&dim| sizes[dim]).collect();
        let rank_among_long = |dim: usize| sizes[..dim].iter().filter(|&&size| size != Term::ONE).count();
        let mut order: Vec<usize> =
            order.iter().filter(|&&dim| sizes[dim] != Term::ONE).map(|&dim| rank_among_long(dim)).collect();
        let mut source = self.reshape(array, &squeezed(sizes));
        if let (Head::Transpose, [inner, earlier @ ..]) = (self.head(source), self.args(source)) {
            order = order.iter().map(|&dim| self.as_int(earlier[dim]).unwrap_or_default() as usize).collect();
            source = *inner;
        }
        if order.is_sorted() || matches!(self.head(source), Head::Undefined | Head::Splat) {
            return self.reshape(source, &shape);
        }
        let args = std::iter::once(source).chain(order.iter().map(|&dim| self.int(dim as i64)));
        self.reshape(self.array(Head::Transpose, args, &squeezed(&shape)), &shape)
    }

    pub fn decode(&self, bytes: Term, element: Key, shape: &[Term]) -> Term {
        match self.head(bytes) {
            Head::Undefined => self.undefined(shape),
            Head::Encode(key) if key == element => self.reshape(self.args(bytes)[0], shape),
            _ => self.array(Head::Decode(element), [bytes], shape),
        }
    }

    /// The array that has `element` at each point of `range`, which counts from zero in steps of one.
    pub fn generate(&self, range: Term, element: Term) -> Term {
        let shape: List = self.args(range).chunks(3).map(|dim| dim[1]).collect();
        if self.free_slots(element) & self.slot(range) == 0 {
            return self.splat(element, &shape);
        }
        self.as_copy(range, element, &shape)
            .unwrap_or_else(|| self.array(Head::Generate, [range, element], &shape))
    }

    pub fn load(&self, array: Term, indices: &[Term]) -> Term {
        if let Some(index) = self.as_ints(indices) {
            return self.element(array, index);
        }
        match (self.head(array), self.as_insert(array)) {
            (Head::Undefined | Head::Splat, _) => self.element(array, Shape::new()),
            (_, Some((_, source, place))) if place == Window::element(indices) => {
                self.load(source, &Window::whole(indices).offsets())
            }
            _ => self.scalar(Head::Load, std::iter::once(array).chain(indices.iter().copied())),
        }
    }

    /// Follows one element back to the array that first held it, as far as windows are known.
    pub fn element(&self, mut array: Term, mut index: Shape) -> Term {
        loop {
            match self.head(array) {
                Head::Undefined => return Term::UNDEFINED,
                Head::Splat => return self.args(array)[0],
                Head::Elements => {
                    let position = self.as_ints(self.shape(array)).map(|shape| linearize(&index, &shape));
                    let element = position.and_then(|position| self.args(array).get(position as usize));
                    return element.copied().unwrap_or(Term::UNDEFINED);
                }
                _ => {}
            }
            match self.source_of_element(array, &index).filter(|_| self.burn()) {
                Some(source) => (array, index) = source,
                None => return self.scalar(Head::Load, std::iter::once(array).chain(self.ints(&index))),
            }
        }
    }

    /// The element at a row-major position of an array with these sizes.
    pub fn element_at(&self, array: Term, sizes: &[i64], position: i64) -> Term {
        self.element(array, delinearize(position, sizes))
    }

    /// Row-major positions at which the pieces of `array` begin and end: at most `most` and a few.
    pub fn landmarks(&self, array: Term, most: usize) -> Vec<i64> {
        let mut array = self.without_reshape(array);
        let Some(sizes) = self.as_ints(self.shape(array)) else { return Vec::new() };
        let count = sizes.iter().fold(1i64, |count, &size| count.saturating_mul(size));
        let mut marks = vec![0, count / 2, count - 1];
        while let Some((base, source, place)) = self.as_insert(array).filter(|_| marks.len() < most) {
            if let Some(part) = self.as_ints(&place.sizes()) {
                for mark in self.landmarks(source, most / 2) {
                    let index = self.compose(&place, &Window::element(&self.ints(&delinearize(mark, &part))));
                    let position = self.as_ints(&index.offsets()).map(|index| linearize(&index, &sizes));
                    marks.extend(position.into_iter().flat_map(|at| [at - 1, at, at.saturating_add(1)]));
                }
            }
            array = base;
        }
        marks.retain(|mark| (0..count).contains(mark));
        marks
    }

    fn source_of_element(&self, array: Term, index: &[i64]) -> Option<(Term, Shape)> {
        let args = self.args(array);
        let point = || Window::element(&self.ints(index));
        match self.head(array) {
            Head::Slice => Some((
                args[0],
                self.as_ints(&self.compose(&Window::from_args(&args[1..]), &point()).offsets())?,
            )),
            Head::Insert => match self.overlap(&point(), &Window::from_args(&args[2..])) {
                Overlap::None => Some((args[0], index.into())),
                Overlap::Shared(here, there) if here.is_whole(&point().sizes()) => {
                    Some((args[1], self.as_ints(&there.offsets())?))
                }
                _ => None,
            },
            Head::Reshape => {
                let (from, to) = (self.as_ints(self.shape(array))?, self.as_ints(self.shape(args[0]))?);
                Some((args[0], delinearize(linearize(index, &from), &to)))
            }
            Head::Transpose => {
                let mut inner = Shape::from(index);
                for (&at, &dim) in index.iter().zip(&args[1..]) {
                    inner[self.as_int(dim)? as usize] = at;
                }
                Some((args[0], inner))
            }
            _ => None,
        }
    }

    fn slice_of_other(&self, array: Term, window: &Window, sizes: &[Term]) -> Term {
        let args = self.args(array);
        match self.head(array) {
            head @ (Head::Undefined | Head::Clobbered | Head::Splat) => {
                self.array(head, args.iter().copied(), sizes)
            }
            Head::Slice => self.slice(args[0], &self.compose(&Window::from_args(&args[1..]), window)),
            Head::Reshape if let Some(inner) = self.through_unit_dims(array, window) => {
                self.reshape(self.slice(args[0], &inner), sizes)
            }
            _ => self.array(Head::Slice, std::iter::once(array).chain(window.flatten()), sizes),
        }
    }

    /// `window` in the source of a reshape that only adds and drops dimensions of size one.
    fn through_unit_dims(&self, reshape: Term, window: &Window) -> Option<Window> {
        let (outer, inner) = (self.shape(reshape), self.shape(self.args(reshape)[0]));
        let spans = || window.0.iter().zip(outer);
        let keeps_units = spans().all(|(span, &size)| size != Term::ONE || span.size == Term::ONE);
        if !keeps_units || squeezed(outer) != squeezed(inner) {
            return None;
        }
        let mut long = spans().filter(|(_, size)| **size != Term::ONE).map(|(span, _)| *span);
        inner
            .iter()
            .map(|&size| if size == Term::ONE { Some(Span::new(Term::ZERO, size)) } else { long.next() })
            .collect()
    }

    /// A load of each element of an array in turn is that array, perhaps transposed.
    fn as_copy(&self, range: Term, element: Term, shape: &[Term]) -> Option<Term> {
        let (Head::Load, [source, indices @ ..]) = (self.head(element), self.args(element)) else {
            return None;
        };
        if self.free_slots(*source) & self.slot(range) != 0 {
            return None;
        }
        let sizes = self.shape(*source);
        let long: List =
            indices.iter().zip(sizes).filter(|(_, size)| **size != Term::ONE).map(|it| *it.0).collect();
        let counters = self.counters(range).into_iter().filter(|&counter| counter != Term::ZERO);
        let order: Vec<usize> =
            counters.map(|counter| long.iter().position(|&index| index == counter)).collect::<Option<_>>()?;
        let long_sizes = squeezed(sizes);
        let is_whole =
            order.len() == long.len() && order.iter().map(|&dim| long_sizes[dim]).eq(squeezed(shape));
        is_whole.then(|| self.reshape(self.transpose(self.reshape(*source, &long_sizes), &order), shape))
    }
}

fn squeezed(shape: &[Term]) -> List {
    shape.iter().copied().filter(|&size| size != Term::ONE).collect()
}

fn linearize(index: &[i64], sizes: &[i64]) -> i64 {
    index.iter().zip(sizes).fold(0i64, |position, (&at, &size)| position.wrapping_mul(size).wrapping_add(at))
}

fn delinearize(mut position: i64, sizes: &[i64]) -> Shape {
    let mut index = Shape::from(sizes);
    for at in index.iter_mut().rev() {
        let size = (*at).max(1);
        (*at, position) = (position % size, position / size);
    }
    index
}
