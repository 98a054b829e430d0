//! The options that choose a graphics API, and say what its upload plan may rely on.

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use gltf_geom::gpu::{Api, PlanOptions};

#[derive(Args)]
#[command(next_help_heading = "Upload plan")]
pub struct Planning {
    /// Give shaders integers where the file has plain ones, which saves repacking them as floats
    #[arg(long, requires = "api")]
    keep_integers: bool,

    /// Use an optional format, index type, topology or feature, by the API's name for it; may be repeated
    #[arg(long, value_name = "NAME", requires = "api")]
    allow: Vec<String>,

    /// Only this attribute, wherever a primitive or a morph target has it; may be repeated
    #[arg(long, value_name = "NAME", requires = "api")]
    attribute: Vec<String>,
}

impl Planning {
    pub fn names_no_attribute(&self) -> bool {
        self.attribute.is_empty()
    }

    pub fn options(&self, api: Api) -> PlanOptions {
        let options = PlanOptions::new(api).keep_integers(self.keep_integers);
        let options = self.attribute.iter().fold(options, PlanOptions::attribute);
        self.allow.iter().fold(options, PlanOptions::allow)
    }
}

pub fn api() -> impl TypedValueParser<Value = Api> {
    PossibleValuesParser::new(Api::ALL.map(Api::name)).try_map(|name| name.parse::<Api>())
}
