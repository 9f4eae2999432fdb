//! `--view-op-graph`.

use std::fmt::{self, Display, Write};

use hashbrown::HashMap;
use plica_ir::{Block, Definition, Ir, Op, Value};
use plica_rewrite::pass::{Pass, PassContext, PassOption, PassResult};

/// Logs the ops and the values that flow between them, as a graph in Graphviz's DOT language.
#[derive(Clone, Debug)]
pub struct ViewOpGraph {
    max_label_len: usize,
    attrs: bool,
    result_types: bool,
    data_flow: bool,
    control_flow: bool,
}

impl Default for ViewOpGraph {
    fn default() -> Self {
        Self {
            max_label_len: 20,
            attrs: true,
            result_types: true,
            data_flow: true,
            control_flow: false,
        }
    }
}

impl Pass for ViewOpGraph {
    const NAME: &str = "view-op-graph";
    const SUMMARY: &str = "Write the IR to standard error as a Graphviz graph";

    fn options(&mut self) -> Vec<PassOption<'_>> {
        vec![
            PassOption::new(
                "max-label-len",
                "Cut longer attributes and types",
                &mut self.max_label_len,
            ),
            PassOption::new("print-attrs", "Show attributes", &mut self.attrs),
            PassOption::new("print-result-types", "Show types", &mut self.result_types),
            PassOption::new("print-data-flow-edges", "Link values to uses", &mut self.data_flow),
            PassOption::new(
                "print-control-flow-edges",
                "Link ops in order",
                &mut self.control_flow,
            ),
        ]
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let mut graph =
            Graph { options: self, ir: cx, text: String::new(), numbers: HashMap::new() };
        graph.write(op).expect("writing to a string cannot fail");
        let text = graph.text;
        cx.log(text);
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Op(Op),
    Argument(Value),
}

/// What is left to write is kept on a stack, so depth costs no recursion.
enum Task {
    Op(Op),
    Block(Block),
    EndCluster,
}

struct Graph<'a> {
    options: &'a ViewOpGraph,
    ir: &'a Ir,
    text: String,
    numbers: HashMap<Node, usize>,
}

impl Graph<'_> {
    fn write(&mut self, root: Op) -> fmt::Result {
        self.text += "digraph G {\nnode [shape=box, fontname=monospace];\n";
        self.nodes(root)?;
        // An edge inside a cluster would pull both of its ends into it.
        root.walk(self.ir).try_for_each(|op| self.edges(op))?;
        writeln!(self.text, "}}")
    }

    fn nodes(&mut self, root: Op) -> fmt::Result {
        let (ir, mut tasks, mut clusters) = (self.ir, vec![Task::Op(root)], 0..);
        let mut open = |text: &mut String, style| {
            let number = clusters.next().unwrap_or_default();
            writeln!(text, "subgraph cluster{number} {{\nstyle={style};")
        };
        while let Some(task) = tasks.pop() {
            match task {
                Task::Op(op) => {
                    if op.has_regions(ir) {
                        open(&mut self.text, "solid")?;
                        tasks.push(Task::EndCluster);
                        let blocks: Vec<_> =
                            op.regions(ir).flat_map(|region| region.blocks(ir)).collect();
                        tasks.extend(blocks.into_iter().rev().map(Task::Block));
                    }
                    self.node(Node::Op(op), &self.label(op), "")?;
                }
                Task::Block(block) => {
                    open(&mut self.text, "dotted")?;
                    for (index, argument) in block.arguments(ir).enumerate() {
                        let lines = std::iter::once(format!("argument {index}"));
                        let lines: Vec<_> = lines.chain(self.type_line(argument)).collect();
                        self.node(Node::Argument(argument), &lines, ", shape=ellipse")?;
                    }
                    tasks.push(Task::EndCluster);
                    tasks.extend(block.ops(ir).rev().map(Task::Op));
                }
                Task::EndCluster => self.text += "}\n",
            }
        }
        Ok(())
    }

    fn label(&self, op: Op) -> Vec<String> {
        let mut lines = vec![op.name(self.ir).to_owned()];
        lines.extend(op.attrs(self.ir).filter(|_| self.options.attrs).map(|(name, value)| {
            format!("{} = {}", String::from_utf8_lossy(name), self.shorten(value.display(self.ir)))
        }));
        lines.extend(op.results(self.ir).filter_map(|result| self.type_line(result)));
        lines
    }

    fn type_line(&self, value: Value) -> Option<String> {
        let ty = value.ty(self.ir).display(self.ir);
        self.options.result_types.then(|| format!(": {}", self.shorten(ty)))
    }

    fn shorten(&self, item: impl Display) -> String {
        let text = item.to_string();
        match text.char_indices().nth(self.options.max_label_len) {
            Some((end, _)) => format!("{}...", &text[..end]),
            None => text,
        }
    }

    fn node(&mut self, node: Node, lines: &[String], style: &str) -> fmt::Result {
        let number = self.numbers.len();
        self.numbers.insert(node, number);
        let label: Vec<_> = lines.iter().map(|line| escape(line)).collect();
        writeln!(self.text, "n{number} [label=\"{}\"{style}];", label.join("\\n"))
    }

    fn edges(&mut self, op: Op) -> fmt::Result {
        let (ir, to) = (self.ir, Node::Op(op));
        if self.options.data_flow {
            for (index, operand) in op.operands(ir).enumerate() {
                let (from, result) = match operand.definition(ir) {
                    Definition::Result(op, result) if op.results(ir).len() > 1 => {
                        (Node::Op(op), format!("taillabel=\"#{result}\", "))
                    }
                    Definition::Result(op, _) => (Node::Op(op), String::new()),
                    Definition::Argument(..) => (Node::Argument(operand), String::new()),
                };
                self.edge(from, to, format_args!("{result}label=\"{index}\""))?;
            }
        }
        if self.options.control_flow {
            let targets = op.successors(ir).filter_map(|block| block.first_op(ir));
            for next in op.next(ir).into_iter().chain(targets) {
                self.edge(to, Node::Op(next), "style=dashed")?;
            }
        }
        Ok(())
    }

    /// An edge to something outside the graph is left out.
    fn edge(&mut self, from: Node, to: Node, style: impl Display) -> fmt::Result {
        match (self.numbers.get(&from), self.numbers.get(&to)) {
            (Some(from), Some(to)) => writeln!(self.text, "n{from} -> n{to} [{style}];"),
            _ => Ok(()),
        }
    }
}

/// `text` for a quoted label, in which Graphviz reads both backslash escapes and HTML entities.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '"' | '\\' => escaped.extend(['\\', c]),
            '&' => escaped += "&amp;",
            _ if c.is_control() => escaped += &format!("\\\\{:02X}", u32::from(c)),
            _ => escaped.push(c),
        }
    }
    escaped
}
