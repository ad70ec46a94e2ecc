sources += files(
  'field.c',
  'html.c',
  'markdown.c',
  'outline.c',
  'part_checkpoint.c',
  'part_compare.c',
  'part_findings.c',
  'part_hosts.c',
  'part_overlay.c',
  'part_qualify.c',
  'part_run.c',
  'part_setup.c',
  'part_signoff.c',
  'part_sweep.c',
  'part_trace.c',
  'part_trend.c',
  'part_verdict.c',
  'part_verify.c',
  'parts.c',
  'redact.c',
  'spreadsheet.c',
)

page_styles = files('web/theme.css', 'web/page.css', 'web/charts.css')

# In the order that they load: each uses only those before it.
page_scripts = files(
  'web/dom.js',
  'web/units.js',
  'web/scale.js',
  'web/tooltip.js',
  'web/zoom.js',
  'web/plot.js',
  'web/lines.js',
  'web/columns.js',
  'web/strokes.js',
  'web/bars.js',
  'web/timeline.js',
  'web/run.js',
  'web/overlay.js',
  'web/scaling.js',
  'web/studies.js',
  'web/trace.js',
  'web/main.js',
)

page_policy = custom_target(
  input: page_styles + page_scripts,
  output: 'policy.txt',
  command: [find_program('policy.py'), '@INPUT@'],
  capture: true,
)

foreach symbol, inputs : {
  'page_policy': page_policy,
  'page_styles': page_styles,
  'page_scripts': page_scripts,
}
  sources += custom_target(
    input: inputs,
    output: symbol + '.c',
    command: [embed, symbol, '@OUTPUT@', '@INPUT@'],
  )
endforeach
