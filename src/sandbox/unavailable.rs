//! Bubblewrap exists on Linux only.

use crate::base::error::{Error, Result};
use crate::launch::Job;

pub fn run(job: &Job) -> Result<i32> {
    probe(job).map(|()| 0)
}

pub fn probe(_job: &Job) -> Result<()> {
    Err(Error::Unsupported(
        "The sandbox needs Linux.\n\
         Here, run the suite in a container without a network:\n  \
         docker run --network none --cap-drop ALL --security-opt no-new-privileges -e STRICTTEST_SANDBOX=1 ...\n\
         Or pass --no-sandbox, which isolates the environment but not the files or the network."
            .into(),
    ))
}
