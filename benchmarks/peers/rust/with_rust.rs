//! The benchmark's `add`, with the numpy crate for ndarrays and with dlpark for torch tensors.

use dlpark::python::consumer::exchange::ExchangeApi;
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

fn sum(py: Python<'_>, a: &[f32], b: &[f32], out: &mut [f32]) -> PyResult<()> {
    if a.len() != b.len() || a.len() != out.len() {
        return Err(PyValueError::new_err("lengths differ"));
    }
    py.detach(|| {
        for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
            *out = a + b;
        }
    });
    Ok(())
}

#[pyfunction]
fn add_numpy(
    py: Python<'_>,
    a: PyReadonlyArray1<'_, f32>,
    b: PyReadonlyArray1<'_, f32>,
    mut out: PyReadwriteArray1<'_, f32>,
) -> PyResult<()> {
    sum(py, a.as_slice()?, b.as_slice()?, out.as_slice_mut()?)
}

/// Borrows a tensor's elements through its exchange table, which is dlpark's fastest way in.
fn elements(tensor: &Bound<'_, PyAny>) -> PyResult<*mut [f32]> {
    let table = ExchangeApi::from_object(tensor.as_borrowed())?
        .ok_or_else(|| PyTypeError::new_err("no exchange table"))?;
    table
        .with_tensor_view_no_sync(tensor.as_borrowed(), |view, _stream| {
            unsafe { view.cpu_slice::<f32>() }.map(|slice| std::ptr::from_ref(slice).cast_mut())
        })?
        .map_err(|error| PyTypeError::new_err(error.to_string()))
}

#[pyfunction]
fn add_torch(a: &Bound<'_, PyAny>, b: &Bound<'_, PyAny>, out: &Bound<'_, PyAny>) -> PyResult<()> {
    // The caller keeps the tensors alive, and the benchmark passes three that do not overlap.
    unsafe { sum(a.py(), &*elements(a)?, &*elements(b)?, &mut *elements(out)?) }
}

#[pymodule]
mod with_rust {
    #[pymodule_export]
    use super::{add_numpy, add_torch};
}
