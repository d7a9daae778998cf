//! The stack that the compiler asks for.

use std::cell::RefCell;

use corosensei::stack::DefaultStack;

pub fn on_large_stack(work: impl FnOnce()) {
    thread_local!(static STACK: RefCell<DefaultStack> = {
        reserve_signal_stack();
        RefCell::new(DefaultStack::new(querk_queries::threads::STACK_BYTES).expect("there is room for a stack"))
    });
    STACK.with_borrow_mut(|stack| corosensei::on_stack(stack, work));
}

/// Without one, libFuzzer cannot save the input that overflows the stack.
fn reserve_signal_stack() {
    let memory = vec![0u8; 1 << 20].leak();
    let stack =
        libc::stack_t { ss_sp: memory.as_mut_ptr().cast(), ss_flags: 0, ss_size: memory.len() };
    // SAFETY: the memory is never freed, and nothing else uses it.
    assert_eq!(unsafe { libc::sigaltstack(&stack, std::ptr::null_mut()) }, 0);
}
