//! Every operation against finite differences, on both forms, and the forms against each other.

use super::*;
use crate::Segments;
use crate::random::{Rng, Seed};

type Op = Box<dyn Fn(&[Tensor]) -> Result<Tensor>>;
type Case = (&'static str, Vec<[usize; 2]>, Op);

/// Values whose size is in 0.2..1, away from the kinks at zero.
fn sample(device: &Device, shape: [usize; 2], key: usize) -> Tensor {
    let mut stream = Seed::new(3).at(key).stream();
    let mut value = || stream.random_range(0.2..1.0) * if stream.random() { 1.0 } else { -1.0 };
    device.tensor(shape, (0..shape[0] * shape[1]).map(|_| value()).collect()).unwrap()
}

fn some_sparse() -> Sparse {
    let hub = (0..9).map(|input| (input, 0.3)).collect();
    [vec![(0, 1.0), (8, -2.0), (0, 0.5)], vec![], hub, vec![(7, 1.0)], vec![(2, 1.0), (3, 1.0)]]
        .into_iter()
        .collect()
}

fn both_sums(negatives: Negatives) -> Op {
    Box::new(move |x| {
        let [rows, cols] = negatives.sums(&x[0].unit_rows()?, &x[x.len() - 1].unit_rows()?)?;
        Tensor::join(&[&rows.transpose()?, &cols.transpose()?])
    })
}

fn cases() -> Vec<Case> {
    fn case(
        name: &'static str,
        shapes: &[[usize; 2]],
        op: impl Fn(&[Tensor]) -> Result<Tensor> + 'static,
    ) -> Case {
        (name, shapes.to_vec(), Box::new(op))
    }
    let (m, row, column) = ([7, 5], [1, 5], [7, 1]);
    let groups: Segments = [4, 0, 1, 6].into_iter().collect();
    let counted =
        Side { groups: [2, 3, 0, 4].into_iter().collect(), counts: (1..10).map(|c| c as f32).collect() };
    let norm =
        |x: &[Tensor], statistics, activation| Ok(x[0].batch_norm(statistics, [&x[1], &x[2]], activation)?.0);
    vec![
        case("scale and shift", &[m], |x| x[0].scale(3.0)?.shift(1.0)),
        case("clamp", &[m], |x| x[0].clamp(-0.1, 2.0)),
        case("powf, ln and sqrt", &[m], |x| x[0].abs()?.powf(1.5)?.ln()?.add(&x[0].square()?.sqrt()?)),
        case("exp", &[m], |x| x[0].exp()),
        case("relu", &[m], |x| x[0].relu()),
        case("sigmoid", &[m], |x| x[0].sigmoid()),
        case("softplus", &[m], |x| x[0].softplus()),
        case("log_softmax", &[m], |x| x[0].log_softmax()),
        case("add a row", &[m, row], |x| x[0].add(&x[1])),
        case("sub from a scalar", &[[1, 1], m], |x| x[0].sub(&x[1])),
        case("mul a column by a row", &[column, row], |x| x[0].mul(&x[1])),
        case("mul by itself", &[m], |x| x[0].mul(&x[0])),
        case("div by a column", &[m, column], |x| x[0].div(&x[1])),
        case("maximum", &[m, m], |x| x[0].maximum(&x[1].scale(0.1)?)),
        case("binary_cross_entropy", &[m, m], |x| x[0].binary_cross_entropy(&x[1])),
        case("blend", &[m, m], |x| x[0].blend(&x[1], 0.3)),
        case("row_sums", &[m], |x| x[0].row_sums()),
        case("column_sums", &[m], |x| x[0].column_sums()),
        case("mean", &[m], |x| x[0].mean()),
        case("gather", &[m], |x| x[0].gather([5, 0, 5])),
        case("slice", &[m], |x| x[0].slice(2..6, 1..3)),
        case("transpose", &[m], |x| x[0].transpose()),
        case("transpose a column", &[column], |x| x[0].transpose()),
        case("join", &[m, column], |x| Tensor::join(&[&x[0], &x[1], &x[0]])),
        case("linear", &[m, [4, 5], [1, 4]], |x| x[0].linear(&x[1], Some(&x[2]), Activation::Relu)),
        case("mlp", &[m, [6, 5], [1, 6], [11, 6], [1, 11]], |x| x[0].mlp([&x[1], &x[2]], [&x[3], &x[4]])),
        case("mlp with no live unit", &[m, [6, 5], [1, 6], [2, 6], [1, 2]], |x| {
            x[0].mlp([&x[1], &x[2].shift(-9.0)?], [&x[3], &x[4]])
        }),
        case("dots with itself", &[m], |x| x[0].dots(&x[0])),
        case("matmul", &[m, [5, 27]], |x| x[0].matmul(&x[1])),
        case("row_dots", &[[3, 20], [3, 20]], |x| x[0].row_dots(&x[1])),
        case("unit_rows", &[m], |x| x[0].unit_rows()),
        case("scale_rows", &[m, column], |x| x[0].scale_rows(&x[1])),
        case("scale_rows alike", &[m, [1, 1]], |x| x[0].scale_rows(&x[1])),
        case("group_maxima", &[[9, 2]], |x| x[0].group_maxima(&[3, 0, 1, 5].into_iter().collect())),
        case("pair_dots", &[m, [3, 5]], |x| x[0].pair_dots(&x[1], &[[6, 0], [1, 2], [6, 2], [1, 2]])),
        case("pair_dots with itself", &[m], |x| x[0].pair_dots(&x[0], &[[6, 0], [1, 1]])),
        case("softplus of others", &[m, [3, 5]], |x| {
            x[0].penalise_others(&[3, 0, 4].into_iter().collect(), &x[1], Penalty::Softplus)
        }),
        case("hinge of others", &[m, [3, 5]], |x| {
            x[0].penalise_others(&[3, 0, 4].into_iter().collect(), &x[1], Penalty::Hinge)
        }),
        case("dropout", &[m], |x| x[0].dropout(0.4, 11)),
        case("batch_norm", &[m, row, row], move |x| norm(x, Statistics::Batch(None), Activation::Relu)),
        case("batch_norm with counts", &[m, row, row], move |x| {
            norm(x, Statistics::Batch(Some(&[1.0, 3.0, 1.0, 2.0, 5.0, 1.0, 1.0])), Activation::None)
        }),
        case("batch_norm with stored statistics", &[m, row, row], move |x| {
            let [first, second] = [8, 9].map(|key| sample(x[0].device(), row, key));
            let stored = Moments { first, second: second.abs()?.detach()? };
            Ok(x[0].batch_norm(Statistics::Stored(&stored), [&x[1], &x[2]], Activation::None)?.0)
        }),
        case("sparse", &[m, [0, 5], [3, 5], [2, 5]], |x| some_sparse().apply(&[&x[0], &x[1], &x[2], &x[3]])),
        case("sparse layer", &[[9, 5], row], |x| {
            some_sparse().apply_layer(&[&x[0]], Some(&x[1]), Activation::Relu)
        }),
        case(
            "across",
            &[[11, 5], [9, 5]],
            both_sums(Negatives::across([groups.clone().into(), counted], 0.8)),
        ),
        case("within", &[[11, 5], [11, 5]], both_sums(Negatives::within(&groups, 0.8))),
        case("within one tensor", &[[11, 5]], both_sums(Negatives::within(&groups, 0.8))),
    ]
}

/// A fixed random projection of the output, so that no error can cancel by symmetry.
fn projected(op: &Op, inputs: &[Tensor]) -> Result<Tensor> {
    let output = op(inputs)?;
    output.mul(&sample(output.device(), output.shape(), 99))?.sum()
}

fn inputs_and_gradients(device: &Device, (_, shapes, op): &Case) -> (Vec<Tensor>, Vec<Tensor>) {
    let inputs: Vec<_> = shapes.iter().enumerate().map(|(key, &shape)| sample(device, shape, key)).collect();
    let gradients = gradients(|| Ok((projected(op, &inputs)?, inputs.clone()))).unwrap();
    (inputs, gradients)
}

fn assert_close(name: &str, ours: &[f32], expected: &[f32], tolerance: f32) {
    let close = |(a, b): (&f32, &f32)| (a - b).abs() <= tolerance * (1.0 + b.abs());
    assert!(
        ours.len() == expected.len() && ours.iter().zip(expected).all(close),
        "{name}: {ours:?} != {expected:?}"
    );
}

/// The fused CPU, and the device that `LEMON_TEST_DEVICE` names (by default the portable form).
pub(crate) fn devices() -> [Device; 2] {
    let other =
        std::env::var("LEMON_TEST_DEVICE").map_or(DeviceChoice::Portable, |name| name.parse().unwrap());
    [Device::cpu(), other.open().unwrap()]
}

#[test]
fn gradients_match_finite_differences() {
    const STEP: f32 = 4e-3;
    for (device, case) in itertools::iproduct!(devices(), &cases()) {
        let (inputs, gradients) = inputs_and_gradients(&device, case);
        for (which, input) in inputs.iter().enumerate() {
            let nudged = |element: usize, by: f32| {
                let (mut inputs, mut values) = (inputs.clone(), input.to_vec());
                values[element] += by;
                inputs[which] = device.tensor(input.shape(), values).unwrap();
                projected(&case.2, &inputs).unwrap().scalar().unwrap()
            };
            let slope = |element| (nudged(element, STEP) - nudged(element, -STEP)) / (2.0 * STEP);
            let slopes: Vec<f32> = (0..input.rows() * input.cols()).map(slope).collect();
            assert_close(&format!("{} on {device}", case.0), &gradients[which].to_vec(), &slopes, 5e-3);
        }
    }
}

#[test]
fn the_fused_form_matches_the_portable_one() {
    for case in &cases() {
        let [fused, portable] = devices().map(|device| {
            let (inputs, mut results) = inputs_and_gradients(&device, case);
            results.push(case.2(&inputs).unwrap());
            results.iter().flat_map(Tensor::to_vec).collect::<Vec<_>>()
        });
        assert_close(case.0, &fused, &portable, 2e-5);
    }
}

#[test]
fn bf16_rounds_the_recorded_products_and_nothing_else() {
    let device = Device::cpu();
    for case in &cases() {
        let (inputs, exact) = inputs_and_gradients(&device, case);
        let rounded = gradients_at(Precision::Bf16, || Ok((projected(&case.2, &inputs)?, inputs.clone())));
        let [exact, rounded] =
            [exact, rounded.unwrap()].map(|each| each.iter().flat_map(Tensor::to_vec).collect::<Vec<_>>());
        assert_close(case.0, &rounded, &exact, 0.05);
        match case.0 {
            "linear" | "mlp" | "across" => assert_eq!(rounded != exact, device.has_bf16(), "{}", case.0),
            "batch_norm" | "sparse" | "row_dots" => assert_eq!(rounded, exact),
            _ => {}
        }
    }
}

#[test]
fn adam_follows_its_equations() {
    for device in devices() {
        let zeros = device.zeros([5, 7]).unwrap();
        let (mut weight, mut moments) =
            (sample(&device, [5, 7], 0), Moments { first: zeros.clone(), second: zeros });
        let mut naive: Vec<[f64; 3]> = weight.to_vec().into_iter().map(|w| [w.into(), 0.0, 0.0]).collect();
        for step in 1..4 {
            let gradient = sample(&device, [5, 7], step);
            (weight, moments) = AdamStep::new(0.1, 0.5, step).apply(&weight, &gradient, &moments).unwrap();
            for ([w, m, v], g) in naive.iter_mut().zip(gradient.to_vec().into_iter().map(f64::from)) {
                (*m, *v) = (0.9 * *m + 0.1 * g, 0.999 * *v + 0.001 * g * g);
                let (m, v) = (*m / (1.0 - 0.9f64.powi(step as i32)), *v / (1.0 - 0.999f64.powi(step as i32)));
                *w -= 0.1 * (0.5 * *w + m / (v.sqrt() + 1e-8));
            }
        }
        assert_close("adam", &weight.to_vec(), &naive.iter().map(|w| w[0] as f32).collect::<Vec<_>>(), 1e-5);
    }
}

#[test]
fn the_lowest_temperature_does_not_overflow() {
    for device in devices() {
        let same = device.tensor([3, 1], vec![1.0; 3]).unwrap();
        let negatives = Negatives::within(&[3].into_iter().collect(), MIN_TEMPERATURE);
        let ratio = negatives.sums(&same, &same).unwrap()[0].div(&negatives.score(&same).unwrap()).unwrap();
        assert_close("ratio", &ratio.to_vec(), &[2.0; 3], 1e-4);
    }
}

#[test]
fn dropout_drops_its_share_independently_by_seed() {
    let ones = Device::cpu().tensor([200, 300], vec![1.0; 60_000]).unwrap();
    let [a, b] = [1, 2].map(|key| ones.dropout(0.3, Seed::new(key).stream().random()).unwrap());
    let neighbours = a.slice(0..199, 0..300).unwrap().mul(&a.slice(1..200, 0..300).unwrap()).unwrap();
    for product in [a.clone(), a.mul(&b).unwrap(), neighbours] {
        assert!((product.mean().unwrap().scalar().unwrap() - 1.0).abs() < 0.015);
    }
    assert!((a.to_vec().iter().filter(|&&value| value == 0.0).count() as f32 / 60_000.0 - 0.3).abs() < 0.01);
}

#[test]
fn empty_tensors_pass_through_and_wrong_shapes_are_errors() {
    for device in devices() {
        let (none, weight) = (device.zeros([0, 5]).unwrap(), sample(&device, [4, 5], 0));
        let found =
            gradients(|| Ok((none.dots(&weight)?.unit_rows()?.mean()?, vec![weight.clone()]))).unwrap();
        assert_eq!(found[0].to_vec(), [0.0; 20]);
        assert!(weight.add(&weight.transpose().unwrap()).is_err());
        assert!(weight.gather([4]).is_err());
    }
}

#[test]
fn no_gradient_flows_through_a_detached_tensor() {
    for device in devices() {
        let x = sample(&device, [2, 3], 0);
        let found = gradients(|| Ok((x.mul(&x.detach()?)?.sum()?, vec![x.clone()]))).unwrap();
        assert_eq!(found[0].to_vec(), x.to_vec());
    }
}
