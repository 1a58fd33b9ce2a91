//! Why DDS refused something.

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct DdsError(pub(super) String);

impl From<zerodds_dcps::DdsError> for DdsError {
    fn from(error: zerodds_dcps::DdsError) -> Self {
        Self(error.to_string())
    }
}
