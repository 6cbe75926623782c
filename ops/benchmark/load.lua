-- For wrk. Arguments: the API key, a prefix for idempotency keys, bets a request (0 for the floor), players, and paths.

local threads = {}

function setup(thread) table.insert(threads, thread) end

function init(given)
  key, prefix, size, players = given[1], given[2], tonumber(given[3]), tonumber(given[4])
  paths, sent, accepted = {unpack(given, 5)}, 0, 0
end

local function bet(more)
  sent = sent + 1
  return string.format('{"player_id":"p%d","wagers":{"banker":100}%s}', sent % players, more)
end

function request()
  local headers = {Authorization = 'Bearer ' .. key, ['Content-Type'] = 'application/json'}
  local path = paths[sent % #paths + 1]
  if size <= 1 then
    headers['Idempotency-Key'] = prefix .. sent
    return wrk.format('POST', path, headers, bet(''))
  end
  local bets = {}
  for at = 1, size do bets[at] = bet(',"key":"' .. prefix .. sent .. '"') end
  return wrk.format('POST', path .. '/batch', headers, '{"bets":[' .. table.concat(bets, ',') .. ']}')
end

function response(status, _, body)
  if status == 201 then accepted = accepted + 1 end
  local at = size > 1 and 0
  while at do
    at = string.find(body, '"status":201', at + 1, true)
    if at then accepted = accepted + 1 end
  end
end

function done(summary)
  print(string.format('accepted a second: %f', threads[1]:get('accepted') / summary.duration * 1e6))
end
