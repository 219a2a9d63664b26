-- Argo CD's health check for an ImageTrack. Argo CD passes the track as obj.
local status = obj.status or {}

local function condition(kind)
  for _, c in ipairs(status.conditions or {}) do
    if c.type == kind then
      return c
    end
  end
  return {}
end

-- The reasons for which a track that is not Ready needs nothing mended.
local waiting = {
  Progressing = true,
  Suspended = true,
  WaitingForGate = true,
  WaitingForStage = true,
  PullRequestOpen = true,
  SetIncomplete = true,
  Frozen = true,
  Held = true,
  WorkloadNotFound = true,
}

local ready, stalled = condition("Ready"), condition("Stalled")

if obj.spec.suspend then
  return { status = "Suspended", message = "Suspended until spec.suspend is unset" }
elseif status.observedGeneration ~= obj.metadata.generation or ready.status == nil then
  return { status = "Progressing", message = "The operator has not seen this spec yet" }
elseif stalled.status == "True" then
  return { status = "Degraded", message = stalled.message }
elseif ready.status == "True" then
  return { status = "Healthy", message = ready.message }
elseif waiting[ready.reason] then
  return { status = "Progressing", message = ready.message }
end
return { status = "Degraded", message = ready.message }
