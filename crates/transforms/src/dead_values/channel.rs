//! Lists of operands, arguments and results that must stay in step.

use std::ops::Range;

use hashbrown::HashMap;
use plica_analysis::CallGraph;
use plica_ir::function::Function;
use plica_ir::interfaces::{Point, RegionEdge};
use plica_ir::{Block, Edge, Ir, Op, Value, Values};

/// Lists of one length, whose values at each position form a lane: every sender's value there may
/// reach every receiver's. A lane is kept or dropped as a whole.
#[derive(Default)]
pub struct Channel {
    width: usize,
    senders: Vec<Sender>,
    receivers: Vec<Receiver>,
    /// Whether something that cannot be seen or edited relies on the lanes as they are.
    is_fixed: bool,
    /// The function whose arguments or results the lanes are.
    signature: Option<(Function, Side)>,
    keep: Vec<bool>,
}

#[derive(Clone, Copy)]
enum Side {
    Arguments,
    Results,
}

enum Sender {
    Edge(Edge),
    Operands(Op, Range<usize>),
}

enum Receiver {
    /// The arguments of a block, but for some leading ones.
    Arguments(Block, usize),
    Results(Op),
}

impl Sender {
    fn values<'a>(&self, ir: &'a Ir) -> Option<Values<'a>> {
        match self {
            Self::Edge(edge) => edge.operands(ir),
            Self::Operands(op, range) => Some(op.operands(ir).slice(range.clone())),
        }
    }
}

impl Receiver {
    fn values<'a>(&self, ir: &'a Ir) -> Values<'a> {
        match *self {
            Self::Arguments(block, first) => {
                block.arguments(ir).slice(first..block.arguments(ir).len())
            }
            Self::Results(op) => op.results(ir),
        }
    }
}

/// Adds a channel for each block of `op` that is branched to with values.
pub fn between_blocks(ir: &Ir, op: Op, channels: &mut Vec<Channel>) {
    let blocks = op.regions(ir).flat_map(|region| region.blocks(ir).skip(1));
    channels.extend(blocks.filter(|block| !block.arguments(ir).is_empty()).map(|block| Channel {
        width: block.arguments(ir).len(),
        senders: block.edges(ir).map(Sender::Edge).collect(),
        receivers: vec![Receiver::Arguments(block, 0)],
        ..Channel::default()
    }));
}

/// The channels into and out of a callable.
pub fn of_callable(ir: &Ir, callable: Op, graph: &CallGraph) -> [Channel; 2] {
    let (body, calls) =
        (graph.body(callable).expect("it is in the graph"), graph.calls_to(callable));
    let entry = body.entry(ir).expect("a body has a block");
    let function = callable.as_function(ir).filter(|_| !graph.is_open(callable));

    let passed =
        calls.iter().filter_map(|&call| Some(Sender::Operands(call, call.passed_operands(ir)?)));
    let senders: Vec<_> = passed.collect();
    let arguments = Channel {
        width: entry.arguments(ir).len(),
        is_fixed: function.is_none() || senders.len() != calls.len(),
        senders,
        receivers: vec![Receiver::Arguments(entry, 0)],
        signature: function.map(|function| (function, Side::Arguments)),
        keep: Vec::new(),
    };
    let mut ends = body.blocks(ir).filter_map(|block| block.last_op(ir));
    let results = Channel {
        width: function.map_or(0, |function| function.signature(ir).results.len()),
        senders: ends
            .clone()
            .filter_map(|end| Some(Sender::Operands(end, end.exit_operands(ir)?)))
            .collect(),
        receivers: calls.iter().copied().map(Receiver::Results).collect(),
        is_fixed: function.is_none() || ends.any(|end| may_send_unseen(ir, end)),
        signature: function.map(|function| (function, Side::Results)),
        keep: Vec::new(),
    };
    [arguments, results]
}

/// Whether `end` may leave its region with values, without saying which.
fn may_send_unseen(ir: &Ir, end: Op) -> bool {
    end.successors(ir).len() == 0 && end.exit_operands(ir).is_none() && !end.operands(ir).is_empty()
}

/// Adds the channels that `op` carries values through, if it says how it does that.
pub fn between_regions(ir: &Ir, op: Op, may_narrow: bool, channels: &mut Vec<Channel>) {
    let Some(edges) = op.has_regions(ir).then(|| op.region_edges(ir)).flatten() else { return };
    let mut ends =
        op.regions(ir).flat_map(|region| region.blocks(ir)).filter_map(|it| it.last_op(ir));
    let (first, mut is_fixed) =
        (channels.len(), !may_narrow || ends.any(|end| may_send_unseen(ir, end)));
    let mut by_target = HashMap::<Point, usize>::new();
    for from_one in edges.chunk_by(|a, b| a.source == b.source) {
        let RegionEdge { source, operands, .. } = &from_one[0];
        let known = by_target.get(&from_one[0].target).copied();
        let at = known.unwrap_or(channels.len());
        if known.is_none() {
            channels.push(Channel { width: operands.len(), ..Channel::default() });
        }
        for edge in from_one {
            // Lanes are whole only if any two sources have the same targets, or none in common.
            is_fixed |= by_target.insert(edge.target, at) != known;
            let receiver = match edge.target {
                Point::Outside => Some(Receiver::Results(op)),
                Point::Inside(it) => {
                    it.entry(ir).map(|it| Receiver::Arguments(it, edge.receivers.start))
                }
            };
            is_fixed |= receiver.is_none();
            channels[at].receivers.extend(receiver.filter(|_| known.is_none()));
        }
        is_fixed |= channels[at].receivers.len() != from_one.len();
        channels[at].senders.push(Sender::Operands(*source, operands.clone()));
    }
    channels[first..].iter_mut().for_each(|channel| channel.is_fixed = is_fixed);
}

impl Channel {
    pub fn can_narrow(&self, ir: &Ir) -> bool {
        let fits = |values: Values| values.len() == self.width;
        !self.is_fixed
            && self.senders.iter().all(|sender| sender.values(ir).is_some_and(fits))
            && self.receivers.iter().all(|receiver| fits(receiver.values(ir)))
    }

    pub fn sent(self, ir: &Ir) -> impl Iterator<Item = Value> {
        self.senders.into_iter().filter_map(|sender| sender.values(ir)).flatten()
    }

    /// Picks the lanes to keep, and returns whether there are others.
    pub fn choose(&mut self, ir: &Ir, is_needed: impl Fn(Value) -> bool) -> bool {
        self.keep = vec![false; self.width];
        for values in self.receivers.iter().map(|receiver| receiver.values(ir)) {
            self.keep.iter_mut().zip(values).for_each(|(keep, value)| *keep |= is_needed(value));
        }
        self.dropped() > 0
    }

    pub fn dropped(&self) -> usize {
        self.keep.iter().filter(|&&keep| !keep).count()
    }

    fn kept<T>(&self, all: impl IntoIterator<Item = T>) -> Vec<T> {
        all.into_iter().zip(&self.keep).filter_map(|(item, keep)| keep.then_some(item)).collect()
    }

    /// Erases the arguments and results of the dropped lanes, which are unused by now.
    pub fn narrow_receivers(&self, ir: &mut Ir) {
        let keep = |lane: usize| self.keep[lane];
        for receiver in &self.receivers {
            match (receiver, self.signature) {
                (_, Some((function, Side::Arguments))) if function.is_live(ir) => {
                    function.retain_arguments(ir, keep)
                }
                (&Receiver::Arguments(block, first), _) if block.is_live(ir) => {
                    block.retain_arguments(ir, |at| at < first || keep(at - first));
                }
                (Receiver::Results(op), _) if op.is_live(ir) => op.retain_results(ir, keep),
                _ => {}
            }
        }
        if let Some((function, Side::Results)) = self.signature.filter(|(it, _)| it.is_live(ir)) {
            function.retain_results(ir, keep);
        }
    }

    /// Calls may have a dictionary for each argument or result, as functions do.
    fn narrow_call_attrs(&self, ir: &mut Ir, call: Op, name: &str) {
        let all = call.attr(ir, name).and_then(|attr| attr.as_array(ir));
        if let Some(kept) = all.map(|all| ir.array(&self.kept(all.iter().copied()))) {
            call.set_attr(ir, name, kept);
        }
    }
}

/// Erases the operands of the dropped lanes.
pub fn narrow_senders(ir: &mut Ir, channels: &[Channel]) {
    let (mut edges, mut lists) = (Vec::new(), Vec::new());
    for channel in channels {
        for sender in &channel.senders {
            match *sender {
                Sender::Edge(edge) => {
                    edges.push((edge, channel.kept(edge.operands(ir).into_iter().flatten())))
                }
                Sender::Operands(op, ref range) => lists.push((op, range, channel)),
            }
        }
        if let Some((_, Side::Results)) = channel.signature {
            for receiver in &channel.receivers {
                let &Receiver::Results(call) = receiver else { continue };
                channel.narrow_call_attrs(ir, call, "res_attrs");
            }
        }
    }
    Edge::set_all_operands(ir, &edges);
    // An op may send two lists, and erasing from the later one leaves the earlier one in place.
    lists.sort_by_key(|(_, range, _)| std::cmp::Reverse(range.start));
    for (op, range, channel) in lists {
        op.retain_operands(ir, |at| !range.contains(&at) || channel.keep[at - range.start]);
        if let Some((_, Side::Arguments)) = channel.signature {
            channel.narrow_call_attrs(ir, op, "arg_attrs");
        }
    }
}
