//! dfdx's tape, kept per thread so that tensors can be cloned and branch freely.

use std::any::Any;
use std::cell::RefCell;

use dfdx::prelude::{Gradients, Merge, NoneTape, PutTape, SumTo, Tape, TryMul};
use dfdx::shapes::Rank0;
use dfdx::tensor_ops::Backward;

use super::stock::{Backend, on_backend};
use super::{Precision, Tensor, require};
use crate::{Error, Result};

/// One backward step. Its argument is the [`Gradients`] of the device that recorded it.
type Step = Box<dyn FnOnce(&mut dyn Any) -> Result<()>>;

/// A forward pass so far.
#[derive(Default)]
struct Recording {
    steps: Vec<Step>,
    precision: Precision,
}

thread_local! {
    /// `None` while nothing is being recorded.
    static RECORDING: RefCell<Option<Recording>> = const { RefCell::new(None) };
}

/// A tape without state of its own, which writes to this thread's list.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recorder;

impl<D: Backend> Tape<f32, D> for Recorder {
    const OWNS_TAPE: bool = true;

    fn add_backward_op<F>(&mut self, operation: F)
    where
        F: 'static + FnOnce(&mut Gradients<f32, D>) -> Result<(), D::Err>,
    {
        record::<D>(|gradients| operation(gradients).map_err(D::explain));
    }
}

impl Merge<Self> for Recorder {
    fn merge(self, _: Self) -> Self {
        self
    }
}

impl Merge<NoneTape> for Recorder {
    fn merge(self, _: NoneTape) -> Self {
        self
    }
}

pub(super) fn record<D: Backend>(step: impl FnOnce(&mut Gradients<f32, D>) -> Result<()> + 'static) {
    RECORDING.with_borrow_mut(|recording| {
        if let Some(Recording { steps, .. }) = recording {
            let mixed = || Error::Device("one loss was computed on two devices".into());
            steps.push(Box::new(move |gradients| step(gradients.downcast_mut().ok_or_else(mixed)?)));
        }
    });
}

pub(super) fn is_recording() -> bool {
    RECORDING.with_borrow(Option::is_some)
}

/// The precision of matrix products: float32, unless they are being recorded at another.
pub(super) fn precision() -> Precision {
    RECORDING
        .with_borrow(|recording| recording.as_ref().map_or(Precision::F32, |recording| recording.precision))
}

/// Runs `body` with `recording` as this thread's, and returns its steps.
fn with_recording<T>(recording: Option<Recording>, body: impl FnOnce() -> T) -> (T, Vec<Step>) {
    /// Puts the outer recording back even if a plugin panics.
    struct Outer(Option<Recording>);
    impl Drop for Outer {
        fn drop(&mut self) {
            RECORDING.set(self.0.take());
        }
    }
    let _outer = Outer(RECORDING.replace(recording));
    (body(), RECORDING.take().unwrap_or_default().steps)
}

/// Runs `body` without recording it: what it returns counts as constant.
pub fn without_gradients<T>(body: impl FnOnce() -> T) -> T {
    with_recording(None, body).0
}

/// Runs `forward`, which returns a 1 x 1 loss and a list of variables, and gives the loss's
/// gradient for each of them.
///
/// Only operations on the calling thread are recorded. A variable must not be the result of one.
pub fn gradients(forward: impl FnOnce() -> Result<(Tensor, Vec<Tensor>)>) -> Result<Vec<Tensor>> {
    gradients_at(Precision::F32, forward)
}

/// Like [`gradients`], with the recorded matrix products and their gradients at `precision`.
pub fn gradients_at(
    precision: Precision,
    forward: impl FnOnce() -> Result<(Tensor, Vec<Tensor>)>,
) -> Result<Vec<Tensor>> {
    let (outcome, steps) = with_recording(Some(Recording { steps: Vec::new(), precision }), forward);
    let (loss, variables) = outcome?;
    require("gradients", loss.shape == [1, 1], &[&loss])?;
    without_gradients(|| on_backend!(loss, |D| backward::<D>(&loss, steps, &variables)))
}

fn backward<D: Backend>(loss: &Tensor, steps: Vec<Step>, variables: &[Tensor]) -> Result<Vec<Tensor>> {
    let seed = loss.raw::<D>()?.retaped::<dfdx::tensor::OwnedTape<f32, D>>().try_sum::<Rank0, _>();
    let mut gradients = seed.and_then(Backward::try_backward).map_err(D::explain)?;
    steps.into_iter().rev().try_for_each(|step| step(&mut gradients))?;
    variables.iter().map(|variable| take(&mut gradients, variable)).collect()
}

/// Removes the gradient of `tensor`.
fn take<D: Backend>(gradients: &mut Gradients<f32, D>, tensor: &Tensor) -> Result<Tensor> {
    if tensor.is_empty() {
        return Ok(tensor.clone());
    }
    if let Some(on_cpu) = (gradients as &mut dyn Any).downcast_mut() {
        return tensor.device.tensor(tensor.shape, super::fused::take_gradient(on_cpu, tensor)?);
    }
    let raw = tensor.raw::<D>()?;
    gradients.try_alloc_for(raw).map_err(D::explain)?;
    let gradient = gradients.get(raw).put_tape(Recorder);
    release(gradients, tensor)?;
    Ok(tensor.device.wrap(gradient))
}

/// Frees a gradient that nothing will read again. dfdx cannot remove one, so it is made tiny.
fn release<D: Backend>(gradients: &mut Gradients<f32, D>, tensor: &Tensor) -> Result<()> {
    let raw = tensor.raw::<D>()?;
    let tiny = dfdx::tensor::Storage::<f32>::try_alloc_len(raw.device(), 1).map_err(D::explain)?;
    *gradients.get_or_alloc_mut(raw).map_err(D::explain)? = tiny;
    Ok(())
}

/// Adds `amount` to the gradient of `tensor`, as the backward pass of `sum(tensor * amount)` does.
/// dfdx has no public way to write a tensor into a gradient.
fn accumulate<D: Backend>(gradients: &mut Gradients<f32, D>, tensor: &Tensor, amount: &Tensor) -> Result<()> {
    let (left, right) = (tensor.raw::<D>()?.clone(), amount.raw::<D>()?.clone());
    let (outcome, steps) = with_recording(Some(Recording::default()), || {
        let product = left.try_mul(right)?;
        Ok((product.clone().try_sum::<Rank0, _>()?, product))
    });
    let (total, product) = outcome.map_err(D::explain)?;
    let one = gradients.get_or_alloc_mut(&total).map_err(D::explain)?;
    total.device().try_fill_with_ones(one).map_err(D::explain)?;
    steps.into_iter().rev().try_for_each(|step| step(gradients))?;
    release(gradients, &tensor.device.wrap(product))?;
    release(gradients, amount)
}

/// An operation of stock parts whose gradient is given by hand, so that the parts need not be kept.
///
/// `forward` makes a new tensor. `backward` maps its gradient to a new tensor for each input.
pub(super) fn custom(
    inputs: &[&Tensor],
    forward: impl FnOnce() -> Result<Tensor>,
    backward: impl FnOnce(&Tensor) -> Result<Vec<Tensor>> + 'static,
) -> Result<Tensor> {
    let output = without_gradients(forward)?;
    let (inputs, result): (Vec<Tensor>, _) = (inputs.iter().copied().cloned().collect(), output.clone());
    if !output.is_empty() {
        on_backend!(result, |D| record::<D>(move |gradients| {
            let amounts = backward(&take(gradients, &output)?)?;
            let mut pairs = inputs.iter().zip(&amounts).filter(|(input, _)| !input.is_empty());
            pairs.try_for_each(|(input, amount)| accumulate(gradients, input, amount))
        }));
    }
    Ok(result)
}

/// The transpose of a linear `map` from tensors of `shape`, applied to `values`. It is not recorded.
///
/// This gives scatter-add from gather, and padding from slicing, which dfdx lacks.
pub(super) fn adjoint(
    shape: [usize; 2],
    map: impl FnOnce(&Tensor) -> Result<Tensor>,
    values: &Tensor,
) -> Result<Tensor> {
    let zeros = values.device.zeros(shape)?;
    Ok(gradients(|| Ok((map(&zeros)?.mul(values)?.sum()?, vec![zeros.clone()])))?.remove(0))
}
