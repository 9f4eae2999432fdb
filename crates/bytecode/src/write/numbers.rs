//! The numbers of the values, blocks and ops inside one isolated op.

use plica_ir::{Block, Ir, Op, Region, SideTable, Value, stack};

#[derive(Default)]
pub struct Numbers {
    pub values: SideTable<Value, u32>,
    /// The position of each block in its region.
    pub blocks: SideTable<Block, u32>,
    /// The position of each op in the file, which orders the uses of a value.
    pub ops: SideTable<Op, u32>,
    /// How many values the blocks of each region define.
    pub value_counts: SideTable<Region, u32>,
    op_count: u32,
}

impl Numbers {
    pub fn inside(ir: &Ir, op: Op) -> Self {
        op.warm_body(ir);
        let size = op.body_size(ir);
        let mut numbers = Self {
            values: SideTable::with_capacity(size + size / 4),
            ops: SideTable::with_capacity(size),
            ..Self::default()
        };
        op.regions(ir).for_each(|region| numbers.region(ir, region, 0));
        numbers
    }

    /// The values of a region come before those of the regions in it, which share their numbers.
    fn region(&mut self, ir: &Ir, region: Region, first: u32) {
        let mut next = first;
        for (position, block) in (0..).zip(region.blocks(ir)) {
            self.blocks.insert(block, position);
            let mut define = |value| {
                self.values.insert(value, next);
                next += 1;
            };
            block.arguments(ir).for_each(&mut define);
            block.ops(ir).for_each(|op| op.results(ir).for_each(&mut define));
        }
        self.value_counts.insert(region, next - first);
        for op in region.ops(ir) {
            self.ops.insert(op, self.op_count);
            self.op_count += 1;
            if op.has_regions(ir) && op.inner_body(ir).is_none() {
                stack::ensure(|| op.regions(ir).for_each(|inner| self.region(ir, inner, next)));
            }
        }
    }
}
