//! Code in which work-items share values, through local memory, global memory and atomics.

use super::{MARGIN, NestGenerator, SLICE, TOTALS};

const LOCAL_BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE);\n";
const GLOBAL_BARRIER: &str = "barrier(CLK_GLOBAL_MEM_FENCE);\n";

impl NestGenerator {
    /// It ends with a barrier, so that what follows may write the same memory.
    pub(super) fn exchange(&mut self) -> String {
        self.last_head = None;
        let is_repeated = self.random.bool();
        let (value, size) = (self.value(is_repeated.into()), self.local_size);
        let neighbour = format!("(id + {}) % {size}", self.random.u32(..size));
        let code = match self.random.u8(..4) {
            0 => {
                let update = self.atomic_update(Some("&shared_count"), &value);
                format!(
                    "if (id == 0) shared_count = 1;\n{LOCAL_BARRIER}{update}{LOCAL_BARRIER}\
                     s += splat(shared_count);\n{LOCAL_BARRIER}"
                )
            }
            // No loop gets as far as the second element of a slice.
            1 => format!(
                "b[1 - {MARGIN}] = {value};\n{GLOBAL_BARRIER}\
                 s += b[({neighbour} - id) * {SLICE} + 1 - {MARGIN}];\n{GLOBAL_BARRIER}"
            ),
            _ => {
                let (idle, more_idle) = (self.idle_barrier(), self.idle_barrier());
                let read = match self.one_in(3) {
                    true => "for (int j = 0; j <= id; j++) s += tile[j];\n".to_owned(),
                    false => format!("s -= tile[{neighbour}];\n"),
                };
                format!(
                    "{idle}tile[id] = {value};\n{more_idle}{LOCAL_BARRIER}{read}{LOCAL_BARRIER}"
                )
            }
        };
        let code = if self.one_in(3) { code + &self.atomic_update(None, "s") } else { code };
        if is_repeated { format!("for (int i = 0; i < m; i++) {{\n{code}}}\n") } else { code }
    }

    fn idle_barrier(&mut self) -> &'static str {
        self.pick(&["", "", LOCAL_BARRIER, GLOBAL_BARRIER])
    }

    /// Without a place it updates one of the totals. Each has one operation, so the order of the updates does not show.
    fn atomic_update(&mut self, place: Option<&str>, value: &str) -> String {
        let total = self.random.usize(..TOTALS);
        let operation = ["add", "max", "xor", "or"][total];
        let place = place.map_or(format!("&totals[{total}]"), str::to_owned);
        format!("atomic_{operation}({place}, (uint)(id + (first({value}) > 1)));\n")
    }
}
