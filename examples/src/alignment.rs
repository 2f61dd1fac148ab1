//! A loss with a head of its own.

use lemon::prelude::*;

/// Predicts the second view's readout from the first's, as in SimSiam: `mean (1 - cos(mlp(z), z'))`.
#[derive(Serialize, Deserialize)]
pub struct Alignment {
    weight: NonNegative,
}

#[typetag::serde]
impl Loss for Alignment {
    fn terms(&self, context: &mut Context<'_>, _: &Batch, encodings: &[Encoding]) -> Result<Vec<Term>> {
        let [first, second] = slots(encodings, [0, 1])?;
        let width = second.readout.cols();
        let predicted = mlp(&mut context.scope("predictor"), &first.readout, width, width)?;
        let cosines = predicted.unit_rows()?.row_dots(&second.readout.detach()?.unit_rows()?)?;
        Ok(vec![Term::new("alignment", self.weight.get(), cosines.mean()?.scale(-1.0)?.shift(1.0)?)])
    }
}
