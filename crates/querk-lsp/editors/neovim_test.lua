-- Drives the server from Neovim, once neovim.lua has been loaded. `cargo xtask neovim` runs it in an
-- empty folder.

local PATIENCE_MS = 30000

---@param what string
---@param condition fun(): boolean
local function sees(what, condition)
  if not vim.wait(PATIENCE_MS, condition, 10) then
    error(('did not see %s; the diagnostics are %s'):format(what, vim.inspect(vim.diagnostic.get())))
  end
  io.stdout:write('saw ', what, '\n')
end

---@param form string
---@param expected string
local function shows(form, expected)
  vim.cmd.QuerkShow(form)
  sees((':QuerkShow %s open a window'):format(form), function()
    return #vim.api.nvim_list_wins() == 2
  end)
  local lines = vim.api.nvim_buf_get_lines(vim.fn.winbufnr(2), 0, -1, true)
  assert(table.concat(lines, '\n'):find(expected, 1, true), vim.inspect(lines))
  vim.cmd.only()
end

-- The text before the error takes a different number of units in each encoding.
local statement = '    /* é🙂 */ out[0] = scaled(out[0]) + ofset;'
local call_column = statement:find('scaled') - 1
local error_column = statement:find('ofset') - 1
vim.fn.writefile({ 'flags = ["-DGAIN=2.0f"]' }, 'querk.toml')
vim.fn.writefile({ '#pragma once', 'float scaled(float x) { return x * GAIN; }' }, 'scale.h')
vim.fn.writefile({
  '#include "scale.h"',
  'kernel void adjust(global float *out, float offset) {',
  statement,
  '}',
}, 'my kernel.cl')

vim.cmd.edit(vim.fn.fnameescape('my kernel.cl'))
local kernel = vim.api.nvim_get_current_buf()
sees('the error', function()
  return #vim.diagnostic.get() > 0
end)
local found = vim.tbl_map(function(it)
  return { it.bufnr, it.code, it.severity, it.lnum, it.col, it.end_col }
end, vim.diagnostic.get())
local severity = vim.diagnostic.severity.ERROR
local expected = { { kernel, 'undeclared-name', severity, 2, error_column, error_column + #'ofset' } }
assert(vim.deep_equal(found, expected), vim.inspect(vim.diagnostic.get()))

vim.api.nvim_win_set_cursor(0, { 3, call_column })
vim.lsp.buf.definition()
sees('the cursor jump to the definition in the header', function()
  return vim.fs.basename(vim.api.nvim_buf_get_name(0)) == 'scale.h'
    and vim.deep_equal(vim.api.nvim_win_get_cursor(0), { 2, #'float ' })
end)

vim.api.nvim_set_current_buf(kernel)
vim.api.nvim_buf_set_text(kernel, 2, error_column + 1, 2, error_column + 1, { 'f' })
sees('the error clear, without saving', function()
  return #vim.diagnostic.get() == 0
end)

---@param name string
---@param lines string[]
local function save(name, lines)
  vim.cmd.split(name)
  vim.api.nvim_buf_set_lines(0, 0, -1, true, lines)
  vim.cmd.write({ mods = { silent = true } })
  vim.cmd.close()
end

save('scale.h', { 'float renamed(float x) { return x; }' })
sees('a saved header break the kernel', function()
  return #vim.diagnostic.get(kernel) > 0
end)
save('querk.toml', { 'flags = ["-Drenamed=scaled"]' })
sees('a saved querk.toml mend it', function()
  return #vim.diagnostic.get() == 0
end)

vim.api.nvim_win_set_cursor(0, { 3, call_column })
shows('ir', '@adjust')
shows('spirv', 'OpEntryPoint')

vim.lsp.get_clients({ name = 'querk' })[1]:stop()
sees('the server exit', function()
  return #vim.lsp.get_clients({ name = 'querk' }) == 0
end)
