//! The tests of the engine, one module for each topic.

mod cases;
mod freedoms;
mod generators;
mod growth;
mod lowered;
mod meaning;
mod mutators;
mod native;
mod outside_tools;
mod own_passes;
mod reducer;
mod reducer_properties;
mod regression_files;
mod standing;
mod symbolic;
