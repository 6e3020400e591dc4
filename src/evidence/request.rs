//! A certificate signing request, with all that decides whether it may be approved.

use std::net::IpAddr;

use base64::Engine;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use x509_parser::prelude::{FromDer, GeneralName, ParsedExtension, X509CertificationRequest, parse_x509_pem};

use super::objects::{Metadata, Object, null_as_empty};

/// How a kubelet's certificate names its node.
pub const NODE_USER_PREFIX: &str = "system:node:";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct SigningRequest {
    pub metadata: Metadata,
    pub spec: RequestSpec,
    pub status: RequestStatus,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RequestSpec {
    /// Who asked, as the API server authenticated them. A bundle is not told.
    #[serde(skip_serializing)]
    pub username: String,
    request: Requested,
    #[serde(deserialize_with = "null_as_empty")]
    pub usages: Vec<String>,
}

/// The API sends the whole request, as PEM in base64. A bundle keeps only its common name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
struct Requested {
    subject: String,
    claims: Option<Claims>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RequestStatus {
    #[serde(deserialize_with = "null_as_empty")]
    pub conditions: Vec<Decision>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Decision {
    /// `Approved`, `Denied` or `Failed`.
    #[serde(rename = "type")]
    pub kind: String,
    pub last_update_time: Option<Timestamp>,
}

/// What the certificate would say.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Claims {
    pub common_names: Vec<String>,
    pub organisations: Vec<String>,
    pub names: Vec<String>,
    pub addresses: Vec<IpAddr>,
    /// It asks for something that no kubelet does: another kind of name, or another extension.
    pub has_extras: bool,
}

impl SigningRequest {
    pub fn is_pending(&self) -> bool {
        self.status.conditions.is_empty()
    }

    pub fn is_for_a_client(&self) -> bool {
        self.spec.usages.iter().any(|usage| usage == "client auth")
    }

    pub fn subject(&self) -> &str {
        &self.spec.request.subject
    }

    pub fn is_in_the_name_of(&self, node: &str) -> bool {
        self.subject().strip_prefix(NODE_USER_PREFIX) == Some(node)
    }

    /// `None` where the request does not parse, or comes from a bundle.
    pub fn claims(&self) -> Option<&Claims> {
        self.spec.request.claims.as_ref()
    }
}

impl From<String> for Requested {
    fn from(text: String) -> Self {
        let claims = Claims::parse(&text);
        let subject = claims.as_ref().and_then(|claims| claims.common_names.first().cloned());
        Self { subject: subject.unwrap_or(text), claims }
    }
}

impl From<Requested> for String {
    fn from(requested: Requested) -> Self {
        requested.subject
    }
}

impl Claims {
    fn parse(encoded: &str) -> Option<Self> {
        let pem = base64::engine::general_purpose::STANDARD.decode(encoded).ok()?;
        let (_, pem) = parse_x509_pem(&pem).ok()?;
        let (_, request) = X509CertificationRequest::from_der(&pem.contents).ok()?;
        let subject = &request.certification_request_info.subject;
        let mut claims = Self::default();
        for name in subject.iter_common_name() {
            claims.common_names.push(name.as_str().ok()?.to_owned());
        }
        for organisation in subject.iter_organization() {
            claims.organisations.push(organisation.as_str().ok()?.to_owned());
        }
        for extension in request.requested_extensions().into_iter().flatten() {
            let ParsedExtension::SubjectAlternativeName(alternatives) = extension else {
                claims.has_extras = true;
                continue;
            };
            for name in &alternatives.general_names {
                match *name {
                    GeneralName::DNSName(name) => claims.names.push(name.to_owned()),
                    GeneralName::IPAddress(bytes) => claims.addresses.push(address(bytes)?),
                    _ => claims.has_extras = true,
                }
            }
        }
        Some(claims)
    }
}

fn address(bytes: &[u8]) -> Option<IpAddr> {
    <[u8; 4]>::try_from(bytes)
        .map(IpAddr::from)
        .or_else(|_| <[u8; 16]>::try_from(bytes).map(IpAddr::from))
        .ok()
}

impl Object for SigningRequest {
    const PATHS: &[&str] = &[
        "/apis/certificates.k8s.io/v1/certificatesigningrequests",
        "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests",
    ];

    fn metadata(&self) -> &Metadata {
        &self.metadata
    }
}
