//! The tests of the core, one module for each topic.

mod control_flow;
mod editing;
mod hidden_uses;
mod interpret;
mod limits;
mod named_ops;
mod op_table;
mod round_trip;
mod shaped_dialects;
mod structured_dialects;
mod support;
mod syntax;
mod verify;
mod view_types;
