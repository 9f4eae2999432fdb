//! What the output of the declaration macros refers to. None of it is public API.

pub use plica_macros::family_member;

pub use crate::__find_hooks as find_hooks;
pub use crate::constraint::Any;
pub use crate::declare::format::{Element, Group};
pub use crate::declare::*;
pub use crate::interfaces::EffectKind;
pub use crate::interfaces::stock::find_interfaces;
pub use crate::registry::Declaration;
pub use crate::text::Directive;
pub use crate::{
    AttrValue, Attribute, Block, Builder, Ir, Op, OpState, Region, Type, TypeConstraint, Unit,
    Value, Values,
};

pub use crate::attributes::cases::{Cases, IntegerCases};
pub use crate::attributes::def::Content;
pub use crate::attributes::params::{
    NoParamHook, Param, ParamProbe, ParamStruct, ParamValues, Params, Step,
};
pub use crate::{AttrKind, AttrSyntax, Context, DeclaredAttr, DeclaredType, ParamDef, TypeKind};
