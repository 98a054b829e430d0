//! The one table of codes, with their severities.

use std::fmt;

use serde::{Serialize, Serializer};

/// How much a fault matters. It serializes as the Khronos validator's number, from 0 to 3.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The file breaks the specification, or cannot be read.
    Error,
    /// The file is legal, but may not do what was meant.
    Warning,
    /// Something is needless, or was not checked.
    Info,
    /// Something would help an engine.
    Hint,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["error", "warning", "info", "hint"][*self as usize])
    }
}

impl Serialize for Severity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(*self as u8)
    }
}

macro_rules! codes {
    ($($severity:ident $code:ident $meaning:literal)*) => {
        /// A kind of fault. It displays and serializes as it is spelt here, which for all but
        /// the last group is the Khronos validator's spelling.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
        #[allow(non_camel_case_types)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] $code,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$code),*];
        }

        const TABLE: &[(Severity, &str)] = &[$((Severity::$severity, $meaning)),*];
    };
}

impl Code {
    /// How much this kind of fault matters.
    pub const fn severity(self) -> Severity {
        TABLE[self as usize].0
    }

    /// What the code means, in a sentence.
    pub const fn meaning(self) -> &'static str {
        TABLE[self as usize].1
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

codes! {
    // The file
    Error IO_ERROR "The file, a buffer or an image cannot be read."
    Error GLB_INVALID_MAGIC "A .glb file does not start with `glTF`."
    Error GLB_INVALID_VERSION "The GLB container's version is not 2."
    Error GLB_LENGTH_TOO_SMALL "The header's length leaves no room for a chunk."
    Error GLB_LENGTH_MISMATCH "The header's length is not the length of the chunks."
    Warning GLB_EXTRA_DATA "Bytes follow the length that the header gives."
    Error GLB_UNEXPECTED_END_OF_HEADER "The file ends inside its header."
    Error GLB_UNEXPECTED_END_OF_CHUNK_HEADER "The file ends inside a chunk's header."
    Error GLB_UNEXPECTED_END_OF_CHUNK_DATA "The file ends inside a chunk."
    Error GLB_CHUNK_LENGTH_UNALIGNED "A chunk's length is not a multiple of 4."
    Error GLB_CHUNK_TOO_BIG "A chunk runs past the length that the header gives."
    Error GLB_UNEXPECTED_FIRST_CHUNK "The first chunk is not JSON."
    Error GLB_UNEXPECTED_BIN_CHUNK "The BIN chunk is not the second."
    Error GLB_DUPLICATE_CHUNK "There is a second JSON or BIN chunk."
    Error GLB_EMPTY_CHUNK "The JSON chunk is empty."
    Info GLB_EMPTY_BIN_CHUNK "The BIN chunk is empty."
    Warning GLB_UNKNOWN_CHUNK_TYPE "A chunk is neither JSON nor BIN."

    // The shape of the JSON
    Error INVALID_JSON "The text is not plain JSON in UTF-8."
    Error TYPE_MISMATCH "A value has the wrong JSON type."
    Error ARRAY_TYPE_MISMATCH "An item of an array has the wrong JSON type."
    Error ARRAY_LENGTH_NOT_IN_LIST "An array has the wrong length."
    Error DUPLICATE_ELEMENTS "A list names something twice."
    Error EMPTY_ENTITY "An array or object is empty."
    Error INVALID_INDEX "A reference is not a whole number from 0 up."
    Error PATTERN_MISMATCH "A version or a pointer is malformed."
    Error UNDEFINED_PROPERTY "A required property is absent."
    Warning UNEXPECTED_PROPERTY "A property is not part of glTF."
    Error ONE_OF_MISMATCH "An object must have exactly one of two properties."
    Info EXTRA_PROPERTY "A property does not apply to this kind of object."
    Error UNSATISFIED_DEPENDENCY "A property lacks another that it needs."
    Error VALUE_MULTIPLE_OF "A stride is not a multiple of 4."
    Warning VALUE_NOT_IN_LIST "A value is not one that glTF 2.0 defines."
    Error VALUE_NOT_IN_RANGE "A number is outside its range."
    Info NON_OBJECT_EXTRAS "`extras` is not an object."
    Error UNRESOLVED_REFERENCE "A reference names an object that does not exist."
    Info UNUSED_OBJECT "Nothing that was checked refers to an object."

    // Versions and extensions
    Error UNKNOWN_ASSET_MAJOR_VERSION "The file is not glTF 2."
    Warning UNKNOWN_ASSET_MINOR_VERSION "The file is newer than glTF 2.0."
    Error ASSET_MIN_VERSION_GREATER_THAN_VERSION "`minVersion` is above `version`."
    Warning INVALID_EXTENSION_NAME_FORMAT "An extension's name is not of the form `PREFIX_name`."
    Info UNSUPPORTED_EXTENSION "An extension is unknown, and is not checked."
    Info INCOMPLETE_EXTENSION_SUPPORT "An animation pointer is checked only in part."
    Error UNDECLARED_EXTENSION "An extension is missing from `extensionsUsed`."
    Error UNUSED_EXTENSION_REQUIRED "A required extension is missing from `extensionsUsed`."
    Error NON_REQUIRED_EXTENSION "An extension that has no fallback is missing from `extensionsRequired`."
    Error UNEXPECTED_EXTENSION_OBJECT "An extension is on the wrong kind of object."

    // Buffers and views
    Error INVALID_URI "A URI or its base64 is malformed."
    Warning NON_RELATIVE_URI "A URI is not a relative path."
    Info URI_GLB "A buffer or image of a GLB file has a URI."
    Warning DATA_URI_GLB "A buffer or image of a GLB file has a data URI."
    Error BUFFER_DATA_URI_MIME_TYPE_INVALID "A data URI has the wrong media type."
    Error BUFFER_MISSING_GLB_DATA "The first buffer has neither a URI nor a BIN chunk."
    Error BUFFER_BYTE_LENGTH_MISMATCH "A buffer has fewer bytes than it declares."
    Warning BUFFER_GLB_CHUNK_TOO_BIG "The BIN chunk has more padding than it needs."
    Error BUFFER_VIEW_TOO_LONG "A view runs past its buffer."
    Error BUFFER_VIEW_TOO_BIG_BYTE_STRIDE "A view's stride is above its length."
    Error BUFFER_VIEW_INVALID_BYTE_STRIDE "A view of indices or of sparse data has a stride."
    Error BUFFER_VIEW_TARGET_OVERRIDE "A view holds two kinds of data."
    Hint BUFFER_VIEW_TARGET_MISSING "A view of vertices or indices has no `target`."
    Error IMAGE_BUFFER_VIEW_WITH_BYTESTRIDE "A view of an image has a stride."

    // Accessors
    Error ACCESSOR_NORMALIZED_INVALID "A 32-bit accessor is normalized."
    Error ACCESSOR_OFFSET_ALIGNMENT "An offset is not a multiple of the component's size."
    Error ACCESSOR_TOTAL_OFFSET_ALIGNMENT "The offset in the buffer is not a multiple of the component's size."
    Error ACCESSOR_MATRIX_ALIGNMENT "The offset of matrices is not a multiple of 4."
    Error ACCESSOR_SMALL_BYTESTRIDE "The stride is below the element's size."
    Error ACCESSOR_TOO_LONG "An accessor or a sparse list runs past its view."
    Error ACCESSOR_USAGE_OVERRIDE "An accessor is used for two kinds of data."
    Error ACCESSOR_SPARSE_COUNT_OUT_OF_RANGE "There are more sparse elements than elements."
    Error ACCESSOR_SPARSE_INDEX_OOB "A sparse index is past the last element."
    Error ACCESSOR_SPARSE_INDICES_NON_INCREASING "Sparse indices do not rise."
    Error INVALID_GL_VALUE "`min` or `max` does not fit the component type."
    Error ACCESSOR_INVALID_FLOAT "A value is NaN or infinite."
    Error ACCESSOR_MIN_MISMATCH "`min` is not the least value."
    Error ACCESSOR_MAX_MISMATCH "`max` is not the greatest value."
    Error ACCESSOR_ELEMENT_OUT_OF_MIN_BOUND "Values are below `min`."
    Error ACCESSOR_ELEMENT_OUT_OF_MAX_BOUND "Values are above `max`."

    // Meshes
    Error MESH_INVALID_WEIGHTS_COUNT "A mesh does not have one weight for each morph target."
    Error MESH_PRIMITIVES_UNEQUAL_TARGETS_COUNT "A mesh's primitives differ in their number of morph targets."
    Info UNUSED_MESH_WEIGHTS "Every node overrides a mesh's weights."
    Error MESH_PRIMITIVE_INVALID_ATTRIBUTE "An attribute's name is neither standard nor custom."
    Error MESH_PRIMITIVE_INDEXED_SEMANTIC_CONTINUITY "Numbered attributes skip a number."
    Error MESH_PRIMITIVE_JOINTS_WEIGHTS_MISMATCH "The sets of joints and of weights do not pair up."
    Warning MESH_PRIMITIVE_NO_POSITION "A primitive has no positions."
    Warning MESH_PRIMITIVE_TANGENT_WITHOUT_NORMAL "A primitive has tangents and no normals."
    Error MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_INVALID_FORMAT "An attribute has a format that its meaning does not allow."
    Error MESH_PRIMITIVE_ATTRIBUTES_ACCESSOR_UNSIGNED_INT "A custom attribute is u32."
    Error MESH_PRIMITIVE_POSITION_ACCESSOR_WITHOUT_BOUNDS "Positions lack `min` or `max`."
    Error MESH_PRIMITIVE_ACCESSOR_UNALIGNED "Vertices do not start on multiples of 4 bytes."
    Error MESH_PRIMITIVE_ACCESSOR_WITHOUT_BYTESTRIDE "Attributes share a view that has no stride."
    Error MESH_PRIMITIVE_UNEQUAL_ACCESSOR_COUNT "A primitive's attributes differ in count."
    Error MESH_PRIMITIVE_MORPH_TARGET_NO_BASE_ACCESSOR "A morph target moves an attribute that the primitive lacks."
    Error MESH_PRIMITIVE_MORPH_TARGET_INVALID_ATTRIBUTE_COUNT "A morph target differs in count from its attribute."
    Error MESH_PRIMITIVE_INDICES_ACCESSOR_INVALID_FORMAT "Indices are not unsigned scalars."
    Error MESH_PRIMITIVE_INDICES_ACCESSOR_WITH_BYTESTRIDE "A view of indices has a stride."
    Warning MESH_PRIMITIVE_INCOMPATIBLE_MODE "The number of vertices drawn does not suit the mode."
    Error MESH_PRIMITIVE_TOO_FEW_TEXCOORDS "A material samples a UV set that the primitive lacks."
    Warning MESH_PRIMITIVE_GENERATED_TANGENT_SPACE "A material needs tangents, which each engine must generate."
    Error MESH_PRIMITIVE_NO_TANGENT_SPACE "A material needs tangents, which cannot be generated."
    Info UNUSED_MESH_TANGENT "The material has no use for a primitive's tangents."
    Error ACCESSOR_INDEX_OOB "An index is past the last vertex."
    Error ACCESSOR_INDEX_PRIMITIVE_RESTART "An index is the largest value of its type."
    Info ACCESSOR_INDEX_TRIANGLE_DEGENERATE "A triangle uses a vertex twice."
    Error ACCESSOR_VECTOR3_NON_UNIT "A normal or tangent is not of length 1."
    Error ACCESSOR_INVALID_SIGN "A tangent's w is neither 1 nor -1."
    Error ACCESSOR_NON_CLAMPED "A colour is outside 0 to 1."

    // Nodes and scenes
    Info NODE_EMPTY "A node has no content and no children."
    Info NODE_MATRIX_DEFAULT "A node spells out the identity matrix."
    Error NODE_MATRIX_TRS "A node has both a matrix and a translation, rotation or scale."
    Error NODE_MATRIX_NON_TRS "A node's matrix shears, projects or collapses."
    Error ROTATION_NON_UNIT "A node's quaternion is not of length 1."
    Error NODE_WEIGHTS_INVALID "A node does not have one weight for each morph target."
    Error NODE_PARENT_OVERRIDE "A node has two parents."
    Error NODE_LOOP "A node is its own descendant."
    Error SCENE_NON_ROOT_NODE "A scene lists a node that has a parent."

    // Skins
    Error NODE_SKIN_WITH_NON_SKINNED_MESH "A node has a skin, and its mesh has no joints."
    Warning NODE_SKINNED_MESH_WITHOUT_SKIN "A node has no skin, and its mesh has joints."
    Warning NODE_SKINNED_MESH_LOCAL_TRANSFORMS "A skinned node has a transform, which is ignored."
    Warning NODE_SKINNED_MESH_PARENT_TRANSFORMS "A skinned node inherits a transform, which is ignored."
    Info NODE_SKINNED_MESH_NON_ROOT "A skinned node has a parent."
    Error NODE_SKIN_NO_SCENE "A skinned node is in a scene that lacks its joints."
    Error SKIN_NO_COMMON_ROOT "A skin's joints are in separate trees."
    Error SKIN_SKELETON_INVALID "`skeleton` is not above every joint."
    Error SKIN_IBM_INVALID_FORMAT "Inverse bind matrices are not MAT4 f32."
    Error SKIN_IBM_ACCESSOR_WITH_BYTESTRIDE "A view of inverse bind matrices has a stride."
    Error INVALID_IBM_ACCESSOR_COUNT "There are fewer inverse bind matrices than joints."
    Error ACCESSOR_INVALID_IBM "An inverse bind matrix's last row is not 0, 0, 0, 1."
    Error ACCESSOR_JOINTS_INDEX_OOB "A vertex names a joint that the skin lacks."
    Error ACCESSOR_JOINTS_INDEX_DUPLICATE "A vertex gives weight to a joint twice."
    Warning ACCESSOR_JOINTS_USED_ZERO_WEIGHT "A joint without weight is not 0."
    Error ACCESSOR_WEIGHTS_NEGATIVE "A weight is negative."
    Error ACCESSOR_WEIGHTS_NON_NORMALIZED "A vertex's weights do not total 1."

    // Animations
    Error ANIMATION_SAMPLER_ACCESSOR_WITH_BYTESTRIDE "A view of animation data has a stride."
    Error ANIMATION_SAMPLER_INPUT_ACCESSOR_INVALID_FORMAT "Key times are not SCALAR f32."
    Error ANIMATION_SAMPLER_INPUT_ACCESSOR_WITHOUT_BOUNDS "Key times lack `min` or `max`."
    Error ANIMATION_SAMPLER_INPUT_ACCESSOR_TOO_FEW_ELEMENTS "A cubic spline has one key."
    Error ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_FORMAT "Key values have a format that their path does not allow."
    Error ANIMATION_SAMPLER_OUTPUT_ACCESSOR_INVALID_COUNT "The number of key values does not follow from the number of times."
    Error ANIMATION_CHANNEL_TARGET_NODE_MATRIX "An animated node has a matrix."
    Warning ANIMATION_CHANNEL_TARGET_NODE_SKIN "A channel moves a skinned node, which has no effect."
    Error ANIMATION_CHANNEL_TARGET_NODE_WEIGHTS_NO_MORPHS "A channel sets the weights of a node without morph targets."
    Error ANIMATION_DUPLICATE_TARGETS "Two channels of an animation have one target."
    Error KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_NODE "A channel has both a pointer and a node."
    Error KHR_ANIMATION_POINTER_ANIMATION_CHANNEL_TARGET_PATH "A channel has a pointer, and its path is not `pointer`."
    Error ACCESSOR_ANIMATION_INPUT_NEGATIVE "A key time is negative."
    Error ACCESSOR_ANIMATION_INPUT_NON_INCREASING "Key times do not rise."
    Error ACCESSOR_ANIMATION_SAMPLER_OUTPUT_NON_NORMALIZED_QUATERNION "A key's quaternion is not of length 1."

    // Materials, images, cameras and lights
    Warning MATERIAL_ALPHA_CUTOFF_INVALID_MODE "A material has `alphaCutoff`, and is not masked."
    Warning MULTIPLE_EXTENSIONS "An unlit or specular-glossiness material has other extensions."
    Warning KHR_MATERIALS_ANISOTROPY_ANISOTROPY_TEXTURE_TEXCOORD "The anisotropy texture's UV set is not the normal map's."
    Warning KHR_MATERIALS_CLEARCOAT_CLEARCOAT_NORMAL_TEXTURE_TEXCOORD "The clear coat's normal map has another UV set than the material's."
    Warning KHR_MATERIALS_DISPERSION_NO_VOLUME "A material has dispersion and no volume."
    Warning KHR_MATERIALS_EMISSIVE_STRENGTH_ZERO_FACTOR "An emissive strength multiplies black."
    Warning KHR_MATERIALS_VOLUME_NO_TRANSMISSION "A material has a volume that no light enters."
    Warning KHR_MATERIALS_VOLUME_DOUBLE_SIDED "A double-sided material has a volume."
    Error KHR_MATERIALS_VARIANTS_NON_UNIQUE_VARIANT "A primitive has two materials for one variant."
    Error TEXTURE_INVALID_IMAGE_MIME_TYPE "A texture's source is in a format that belongs elsewhere."
    Error IMAGE_MIME_TYPE_INVALID "An image is not in the format that it declares."
    Error IMAGE_NON_ENABLED_MIME_TYPE "An image's format needs an extension that is not declared."
    Warning IMAGE_UNRECOGNIZED_FORMAT "An image is in no known format."
    Error CAMERA_ZFAR_LEQUAL_ZNEAR "A camera's far plane is not beyond its near one."
    Warning CAMERA_YFOV_GEQUAL_PI "A field of view is half a turn or more."
    Error CAMERA_XMAG_YMAG_ZERO "An orthographic camera has no width or no height."
    Warning CAMERA_XMAG_YMAG_NEGATIVE "An orthographic camera has a negative width or height."
    Error KHR_LIGHTS_PUNCTUAL_LIGHT_SPOT_ANGLES "A spot light's outer cone is not wider than its inner one."

    // Beyond the Khronos validator
    Warning DUPLICATE_KEY "An object has a property twice."
    Warning URI_UNESCAPED "A URI has a raw space or backslash."
    Error ACCESSOR_SIGNED_INT "An accessor is INT (5124), which glTF 2.0 forbids."
    Error DRACO_DATA_INVALID "A Draco stream cannot be decoded."
    Error DRACO_ATTRIBUTE_INVALID "A Draco attribute is missing from the primitive or from the stream."
    Error DRACO_ACCESSOR_MISMATCH "An accessor's count or format is not that of its Draco stream."
    Warning DRACO_PRIMITIVE_MODE "A Draco primitive is neither triangles nor a triangle strip."
    Error MESHOPT_DATA_INVALID "A meshopt stream cannot be decoded."
    Error MESHOPT_PARAMETERS_INVALID "A meshopt stream's mode, filter, stride and count do not go together."
    Error MESHOPT_VIEW_MISMATCH "A view's length or stride is not that of its meshopt stream."
    Error INSTANCING_INVALID_ATTRIBUTE "An instance attribute's name is neither standard nor custom."
    Error INSTANCING_ACCESSOR_INVALID_FORMAT "An instance attribute has a format that its meaning does not allow."
    Error INSTANCING_UNEQUAL_ACCESSOR_COUNT "A node's instance attributes differ in count."
    Error INSTANCING_ROTATION_NON_UNIT "An instance's quaternion is not of length 1."
    Warning INSTANCING_WITHOUT_MESH "A node has instances and no mesh."
    Error GEOMETRY_EXTENSION_UNSUPPORTED "The geometry needs an extension that this build cannot read."
    Error LIMIT_EXCEEDED "The file is over the budget or another limit, so the check is incomplete."
    Error UNREADABLE "The reader refuses the file, for a reason that no other code gives."
}
