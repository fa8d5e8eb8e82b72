//! What a guarded run may change in the project.
