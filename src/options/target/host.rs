//! The host of a target.

use std::fmt::{self, Display};
use std::net::IpAddr;

use super::numbers::number;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Host {
    /// `localhost`: every address of this machine.
    Local,
    Address(IpAddr),
    /// In lower case.
    Name(String),
    /// `*`: every machine but this one.
    AnyRemote,
}

impl Host {
    /// `HOST` or `HOST:PORT`.
    pub(super) fn with_port(text: &str) -> Result<(Self, Option<u16>), &'static str> {
        match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
            Some((host, port)) => {
                let port = number(port).filter(|port| *port != 0);
                let port = port.ok_or("a URL whose port is not from 1 to 65535")?;
                Ok((Self::parse(host)?, Some(port)))
            }
            None => Ok((Self::parse(text)?, None)),
        }
    }

    pub(super) fn parse(text: &str) -> Result<Self, &'static str> {
        let bracketed = text.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        let address = match bracketed {
            Some(inner) => inner.parse().ok().map(IpAddr::V6),
            None => text.parse().ok().map(IpAddr::V4),
        };
        let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || "-._".contains(letter);
        match address {
            Some(address) => Ok(Self::Address(address.to_canonical())),
            None if text.eq_ignore_ascii_case("localhost") => Ok(Self::Local),
            None if !text.is_empty() && text.chars().all(is_in_name) => {
                Ok(Self::Name(text.to_ascii_lowercase()))
            }
            None => Err("a host that is neither a name nor an address"),
        }
    }

    pub fn is_loopback(&self) -> bool {
        match self {
            Self::Local => true,
            Self::Address(address) => address.is_loopback() || address.is_unspecified(),
            Self::Name(_) | Self::AnyRemote => false,
        }
    }

    pub fn is_same_machine(&self, other: &Self) -> bool {
        self == other || (self.is_loopback() && other.is_loopback())
    }
}

impl Display for Host {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Local => write!(out, "localhost"),
            Self::Address(IpAddr::V6(address)) => write!(out, "[{address}]"),
            Self::Address(address) => write!(out, "{address}"),
            Self::Name(name) => write!(out, "{name}"),
            Self::AnyRemote => write!(out, "*"),
        }
    }
}
