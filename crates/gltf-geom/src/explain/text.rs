//! An explanation as text: each hop with its arithmetic, then each component with its formula.

use std::fmt;

use super::{ExplainedComponent, Explanation, Hop};
use crate::element::{ComponentType, ElementType};
use crate::error::Printable;

impl fmt::Display for Explanation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows: Vec<_> = self.hops.iter().map(|hop| self.describe(hop)).collect();
        let width = rows
            .iter()
            .map(|(pointer, _)| pointer.len())
            .max()
            .unwrap_or(0);
        for (pointer, lines) in &rows {
            for (number, line) in lines.iter().enumerate() {
                writeln!(
                    f,
                    "{:width$}  {}",
                    if number == 0 { pointer } else { "" },
                    Printable(line)
                )?;
            }
        }

        writeln!(f)?;
        for (number, component) in self.components.iter().enumerate() {
            writeln!(f, "{}{}", self.label(number), self.arithmetic(component))?;
        }
        if self.format.reach() != self.format.size() {
            let padding = self.format.size() - self.format.reach();
            writeln!(
                f,
                "(each column is followed by padding of {padding}, to start the next on a multiple of 4)"
            )?;
        }
        Ok(())
    }
}

impl Explanation {
    /// The pointer of a hop, if it has its own, and what it says.
    fn describe(&self, hop: &Hop) -> (String, Vec<String>) {
        let (format, element) = (self.format, self.element);
        let buffer_pointer = |buffer| format!("/buffers/{buffer}");
        match hop {
            Hop::Primitive {
                pointer,
                name,
                mode,
                accessor,
            } => (
                pointer.clone(),
                vec![match accessor {
                    Some(accessor) => format!("{mode}; {name} is accessor {accessor}"),
                    None => format!("{mode}; {name} has no accessor"),
                }],
            ),
            Hop::Accessor { index, count } => (
                format!("/accessors/{index}"),
                vec![format!(
                    "{count} elements of {format}, {} bytes each",
                    format.size()
                )],
            ),
            Hop::Sparse {
                accessor,
                entries,
                entry,
            } => (
                format!("/accessors/{accessor}/sparse"),
                vec![match entry {
                    Some(entry) => format!(
                        "replaces {entries} elements; entry {entry} of its indices is {element}, so value {entry} is used"
                    ),
                    None => format!("replaces {entries} elements, but not element {element}"),
                }],
            ),
            Hop::Zeros => (
                String::new(),
                vec!["there is no buffer view, so the element is all zeros".to_owned()],
            ),
            Hop::Element {
                view,
                offset,
                element,
                stride,
                position,
            } => (
                String::new(),
                vec![format!(
                    "byteOffset {offset} + element {element} * stride {stride} = byte {position} of view {view}"
                )],
            ),
            Hop::View {
                index,
                buffer,
                length,
                has_stride,
                offset,
                position,
            } => (
                format!("/bufferViews/{index}"),
                vec![
                    match has_stride {
                        true => format!("{length} bytes; the stride is its byteStride"),
                        false => format!(
                            "{length} bytes; the elements are packed, so the stride is their size"
                        ),
                    },
                    format!(
                        "byteOffset {offset} + {} = byte {position} of buffer {buffer}",
                        position - offset
                    ),
                ],
            ),
            Hop::Meshopt {
                view,
                method,
                decoded,
                position,
            } => (
                format!("/bufferViews/{view}"),
                vec![
                    format!("compressed with {method}"),
                    format!(
                        "the element is at byte {position} of the {decoded} that the stream decodes to"
                    ),
                ],
            ),
            Hop::Draco { view, id, count } => (
                format!("/bufferViews/{view}"),
                vec![
                    "compressed with Draco".to_owned(),
                    match id {
                        Some(id) => format!(
                            "the element is number {element} of the {count} in its attribute {id}"
                        ),
                        None => format!(
                            "the element is number {element} of the {count} corners of its faces"
                        ),
                    },
                ],
            ),
            Hop::Stream {
                buffer,
                length,
                position,
            } => (
                String::new(),
                vec![format!(
                    "the stream is {length} bytes from byte {position} of buffer {buffer}"
                )],
            ),
            Hop::Bin {
                buffer,
                offset,
                position,
            } => (
                buffer_pointer(buffer),
                vec![
                    format!("the BIN chunk, which starts at byte {offset} of the file"),
                    format!(
                        "{offset} + {} = byte {position} ({position:#x}) of the file",
                        position - offset
                    ),
                ],
            ),
            Hop::File {
                buffer,
                uri,
                position,
            } => (
                buffer_pointer(buffer),
                vec![format!(
                    "an external file: byte {position} ({position:#x}) of {uri}"
                )],
            ),
            Hop::DataUri { buffer, position } => (
                buffer_pointer(buffer),
                vec![format!("a data URI: byte {position} of what it decodes to")],
            ),
        }
    }

    fn label(&self, component: usize) -> String {
        let rows = self.format.element.rows();
        match self.format.element {
            ElementType::Scalar => String::new(),
            element if element.columns() == 1 => format!("{}  ", ["x", "y", "z", "w"][component]),
            _ => format!("column {} row {}  ", component / rows, component % rows),
        }
    }

    fn arithmetic(
        &self,
        ExplainedComponent {
            bytes,
            stored,
            value,
        }: &ExplainedComponent,
    ) -> String {
        let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        let (bytes, component) = (bytes.join(" "), self.format.component);
        let divisor = component.divisor();
        let formula = match component {
            ComponentType::F32 => return format!("bytes {bytes} -> f32 {value}"),
            _ if !self.format.normalized => format!("not normalized, so {}", f64::from(*value)),
            _ if component.is_signed_integer() => format!("max({stored}/{divisor}, -1) = {value}"),
            _ => format!("{stored}/{divisor} = {value}"),
        };
        format!("bytes {bytes} -> {component} {stored} -> {formula}")
    }
}
