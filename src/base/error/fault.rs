//! What is wrong with a value or a path that the user gave. Each text goes on from its label, and may add a sentence
//! that says what to do.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("holds more than 100,000 values, which is the most that stricttest reads")]
    TooManyValues,
    #[error("must not contain a NUL character")]
    Nul,
    #[error("has a name that is empty, or contains \"=\" or NUL")]
    BadName,
    #[error("must be a variable's name, or its start followed by one *")]
    BadPattern,
    #[error(
        "cannot be removed or empty: programs would fall back to the real home. Give it a folder"
    )]
    NoHome,
    #[error("must be a whole number")]
    NoCount,
    #[error("is missing, although env.GIT_CONFIG_COUNT counts it")]
    MissingFromSequence,
    #[error("must be at most 0o7777")]
    BadMode,
    #[error("must be \"always\" or \"threshold\". There is no default")]
    BadPolicy,
    #[error("need the policy \"threshold\"")]
    NeedThreshold,

    #[error("must name a file inside the home by a relative path, such as \".npmrc\"")]
    NoFileInHome,
    #[error("leaves the home through a link. Choose another path")]
    LeavesHome,
    #[error("is a folder in the home. Choose another path")]
    IsFolder,
    #[error("lies below a file in the home. Choose another path")]
    BelowFile,

    #[error("is no file or folder")]
    Missing,
    #[error("would show the whole home or temporary directory. Name something inside it")]
    ShowsHome,
    #[error("would open a whole home. Name something inside it")]
    OpensHome,
    #[error("lies in no folder but /. Create a folder there first, and name that")]
    AtRoot,
    #[error("is a glob outside the project. Name a file or a folder there")]
    GlobOutsideProject,
    #[error("is no valid glob: {}", .0.kind())]
    BadGlob(Box<globset::Error>),
    #[error("is outside the project. Name a path in {}", .0.display())]
    OutsideProject(PathBuf),
    #[error("is inside .git, which never leaves the sandbox")]
    InRepository,
    #[error("leads through a symbolic link. Name the place that it leads to")]
    ThroughLink,
    #[error("must name something inside the home, such as \".cache/tool\"")]
    OutsideHome,
}
