//! One record for each tool.
