//! Every small slice of a tensor, alone and under each reshape: `mlir-opt` 22 must verify what we make of it.

use shakedown_engine::oracle::{Flags, read_program};

use super::upstream;

const SIZES: [&str; 3] = ["1", "2", "?"];
const OFFSETS: [&str; 3] = ["0", "1", "?"];

fn tuples<T: Copy>(choices: &[T], length: usize) -> Vec<Vec<T>> {
    let longer = |tuple: &Vec<T>| Vec::from_iter(choices.iter().map(|&last| [tuple, &[last][..]].concat()));
    (0..length).fold(vec![Vec::new()], |shorter, _| shorter.iter().flat_map(longer).collect())
}

fn tensor(shape: &[&str]) -> String {
    format!("tensor<{}i8>", shape.iter().map(|size| format!("{size}x")).collect::<String>())
}

fn list(numbers: &[&str]) -> String {
    format!("[{}]", numbers.join(", ").replace('?', "%n"))
}

/// Ops that reshape `%s`, and the types of their results.
fn reshapes(shape: &[&str]) -> Vec<(String, String)> {
    let (from, dims) = (tensor(shape), Vec::from_iter(0..shape.len()));
    let mut ops = vec![(format!("tensor.cast %s : {from} to"), tensor(&vec!["?"; shape.len()]))];
    ops.push((format!("tensor.reshape %s(%sizes) : ({from}, tensor<1xindex>) ->"), tensor(&["?"])));
    if !shape.is_empty() {
        let product = shape.iter().map(|size| size.parse::<u32>().ok()).product::<Option<u32>>();
        let flat = product.map_or("?".into(), |size| size.to_string());
        ops.push((format!("tensor.collapse_shape %s [{dims:?}] : {from} into"), tensor(&[&flat])));
        let groups =
            Vec::from_iter(dims.iter().map(|&dim| if dim == 0 { vec![0, 1] } else { vec![dim + 1] }));
        let wide = [&["1"], shape].concat();
        let expansion =
            format!("tensor.expand_shape %s {groups:?} output_shape {} : {from} into", list(&wide));
        ops.push((expansion, tensor(&wide)));
    }
    ops
}

/// A function that takes the slice, reshapes it in each way, and puts it back.
fn function(whole: &[&str], [offsets, sizes, steps]: [&[&str]; 3], shape: &[&str]) -> String {
    let (whole, part, slice) = (tensor(whole), tensor(shape), [offsets, sizes, steps].map(list).concat());
    let uses = reshapes(shape).into_iter().enumerate().map(|(number, (op, ty))| {
        format!("%r{number} = {op} {ty}\n%rank{number} = tensor.rank %r{number} : {ty}\nvector.print %rank{number} : index\n")
    });
    format!(
        "(%t: {whole}, %u: {whole}, %n: index, %sizes: tensor<1xindex>) -> {whole} {{
           %s = tensor.extract_slice %t{slice} : {whole} to {part}
           {}%v = tensor.insert_slice %s into %u{slice} : {part} into {whole}
           return %v : {whole}\n}}\n",
        uses.collect::<String>()
    )
}

fn functions() -> Vec<String> {
    let mut functions = Vec::new();
    for rank in 1..=3 {
        for sizes in tuples(&SIZES, rank) {
            let places = tuples(&SIZES, rank).into_iter().zip(OFFSETS.into_iter().cycle());
            for (steps, offset) in places.chain(OFFSETS.map(|offset| (vec!["1"; rank], offset))) {
                // Where there is a choice, the later unit dimensions are dropped.
                let without_last_one = |shape: &Vec<&'static str>| {
                    let last = shape.iter().rposition(|&size| size == "1")?;
                    Some([&shape[..last], &shape[last + 1..]].concat())
                };
                let shapes = std::iter::successors(Some(sizes.clone()), without_last_one).skip(rank / 3);
                let slice = [&vec![offset; rank][..], &sizes, &steps];
                functions.extend(shapes.map(|shape| function(&vec!["4"; rank], slice, &shape)));
            }
        }
    }
    functions
}

#[test]
fn upstream_verifies_the_views_that_bufferization_makes() {
    if !upstream::is_installed() {
        return;
    }
    let program: String =
        functions().iter().enumerate().map(|(number, text)| format!("func.func @f{number}{text}")).collect();
    let outputs = ["identity-layout-map", "fully-dynamic-layout-map"].map(|layout| {
        let flag = format!(
            "--one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion={layout}"
        );
        let mut ir = read_program(&program, false).unwrap();
        Flags::parse(&[flag]).pipeline().unwrap().run(&mut ir, true).unwrap();
        ir.to_string()
    });
    assert!(outputs.iter().all(|output| output.contains("memref.expand_shape")));
    assert!(upstream::opt(&[], &outputs).iter().all(Option::is_some));
}
