library_sources += files(
  'build.c', 'cases.c', 'cells.c', 'table.c',
  'declare/declare.c', 'declare/extent.c', 'declare/registry.c', 'declare/type.c', 'declare/value.c',
  'expand/arrange.c', 'expand/definition.c', 'expand/expand.c', 'expand/form.c', 'expand/link.c', 'expand/override.c',
  'expand/piece.c', 'expand/renumber.c', 'expand/settle.c', 'expand/template.c',
  'bind/bind.c', 'bind/blur.c', 'bind/call.c', 'bind/name.c', 'bind/path.c', 'bind/reduction.c', 'bind/snap.c',
  'bind/subscript.c', 'bind/term.c',
  'nodes/access.c', 'nodes/assignment.c', 'nodes/condition.c', 'nodes/convert.c', 'nodes/feed.c', 'nodes/give.c',
  'nodes/node.c', 'nodes/purity.c', 'nodes/rate.c', 'nodes/run_before.c', 'nodes/trigger.c', 'nodes/undecided.c',
  'nodes/update.c', 'nodes/watch.c',
  'hooks/breaks.c', 'hooks/hook.c', 'hooks/inputs.c', 'hooks/instants.c', 'hooks/observing.c', 'hooks/services.c',
  'hooks/settings.c',
  'keep/carry.c', 'keep/fingerprint.c', 'keep/records.c',
)
