-- querk's language server in Neovim 0.11 or later. Copy this into init.lua, with `querk` on PATH.

-- Neovim would take some of these files for Common Lisp, and does not know `.hip`.
vim.filetype.add({ extension = { cl = 'opencl', hip = 'cuda', comp = 'glsl' } })

vim.lsp.config('querk', {
  cmd = { 'querk', 'lsp' },
  filetypes = { 'opencl', 'cuda', 'glsl' },
  root_markers = { 'querk.toml', 'compile_commands.json', 'compile_flags.txt', '.git' },
})
vim.lsp.enable('querk')

-- On Linux Neovim watches no files, so the server would miss a saved header or querk.toml.
vim.api.nvim_create_autocmd('BufWritePost', {
  ---@param event { match: string }
  callback = function(event)
    local changed = vim.lsp.protocol.FileChangeType.Changed
    local changes = { { uri = vim.uri_from_fname(event.match), type = changed } }
    for _, client in ipairs(vim.lsp.get_clients({ name = 'querk' })) do
      client:notify('workspace/didChangeWatchedFiles', { changes = changes })
    end
  end,
})

---@type table<string, string>
local server_commands = { ir = 'querk.showIr', spirv = 'querk.showSpirv' }

---@param text string
local function show_beside(text)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, vim.split(text, '\n', { trimempty = true }))
  vim.bo[buffer].bufhidden = 'wipe'
  vim.bo[buffer].modifiable = false
  vim.api.nvim_open_win(buffer, false, { split = 'right' })
end

---@param form string
local function show_kernel(form)
  local client = vim.lsp.get_clients({ name = 'querk', bufnr = 0 })[1]
  if not server_commands[form] then
    vim.notify('Usage: :QuerkShow ir|spirv', vim.log.levels.ERROR)
  elseif not client then
    vim.notify('querk is not attached to this buffer', vim.log.levels.ERROR)
  else
    local cursor = vim.lsp.util.make_position_params(0, client.offset_encoding)
    local request = { command = server_commands[form], arguments = { cursor } }
    client:request('workspace/executeCommand', request, function(failure, text)
      if type(text) == 'string' then
        show_beside(text)
      else
        vim.notify(failure and failure.message or 'There is no kernel here', vim.log.levels.WARN)
      end
    end)
  end
end

vim.api.nvim_create_user_command('QuerkShow', function(command)
  show_kernel(command.args)
end, {
  desc = 'Show the IR or the SPIR-V of the kernel under the cursor',
  nargs = 1,
  ---@param typed string
  ---@return string[]
  complete = function(typed)
    return vim.tbl_filter(function(form)
      return vim.startswith(form, typed)
    end, { 'ir', 'spirv' })
  end,
})
