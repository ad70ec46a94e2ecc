sources += files(
  'folder.c',
  'generate.c',
  'inventory.c',
  'ledger.c',
  'output.c',
  'packing.c',
  'pictures.c',
  'plan.c',
  'recipe.c',
  'records.c',
  'write.c',
)
