// The PDF. Everything shown comes from the JSON input as strings, so none of it is read as markup.
#let report = json(bytes(sys.inputs.report))

#let ink = rgb("#17212f")
#let muted = rgb("#5d6878")
#let rule = rgb("#e3e7ec")
#let blue = rgb("#1f66b3")
#let paper = rgb("#f4f6f9")
#let tones = (good: rgb("#0f7668"), warning: rgb("#a35d10"), bad: rgb("#b8452c"), neutral: muted)

// A long name has nowhere to break, so it is set in pieces. They copy as one word.
#let pieces(word) = word.clusters().chunks(6).map(part => box(part.join())).join()
#let fit(words) = if words.len() < 30 or words.split().all(word => word.len() < 30) { words } else {
  words.split(" ").map(word => if word.len() < 30 or "\n" in word { word } else { pieces(word) }).join(" ")
}
// A command must not break at the hyphens of its options.
#let command(words) = words.split("\n").map(line => (
  line.split(" ").map(word => if word.len() < 60 { box(word) } else { pieces(word) }).join(" ")
)).join(linebreak())
#let strong(body, ..rest) = text(weight: 600, ..rest, body)
#let eyebrow(words, fill: muted) = strong(upper(words), size: 6.8pt, tracking: 0.07em, fill: fill)
#let note(words) = text(size: 7.6pt, fill: muted, fit(words))
#let title(words) = if words != "" { block(sticky: true, below: 6pt, strong(fit(words), size: 8.4pt)) }

#set document(title: report.title, date: none)
#set text(font: "Inter", size: 8.8pt, fill: ink, lang: "en")
#set par(leading: 0.62em, spacing: 10pt)
#set block(spacing: 11pt)
#set list(marker: text(fill: muted, "•"), spacing: 6.5pt, body-indent: 5pt)
#set page(paper: "a4", margin: (x: 17.4mm, top: 17mm, bottom: 19mm), footer: context {
  set text(size: 7pt, fill: muted)
  let name = report.title.clusters()
  if name.len() > 80 { name.slice(0, 80).join() + "…" } else { report.title }
  h(1fr)
  [qoverfit #report.version#h(12pt)#counter(page).display("1 / 1", both: true)]
})
#show heading: it => block(sticky: true, above: 6.5pt, below: 11pt, {
  set par(leading: 0.5em, linebreaks: "optimized")
  set text(costs: (runt: 5000%))
  strong(it.body, size: 13pt, tracking: -0.012em)
})

#let draw = (
  Banner: it => {
    let tone = tones.at(it.tone)
    block(width: 100%, fill: tone.lighten(93%), radius: 4pt, inset: (x: 14pt, y: 13pt), {
      box(fill: tone, radius: 2.5pt, inset: (x: 6pt, y: 4.5pt), eyebrow(it.label, fill: white))
      block(above: 9pt, par(leading: 0.56em, strong(fit(it.sentence), size: 12pt, tracking: -0.01em)))
      if it.next_step != "" { block(above: 9pt)[#strong("What to do next.") #fit(it.next_step)] }
    })
  },
  Text: it => if it.style == "code" {
    block(width: 100%, fill: paper, radius: 3pt, inset: 8pt, breakable: it.text.len() > 1500, {
      text(font: "DejaVu Sans Mono", size: 7.3pt, command(it.text))
    })
  } else if it.style == "note" { par(note(it.text)) } else { par(fit(it.text)) },
  Bullets: it => {
    title(it.title)
    list(..it.items.map(fit))
  },
  KeyFigures: it => block(breakable: false, above: 14pt, below: 14pt, grid(
    columns: (1fr,) * calc.max(it.items.len(), 3),
    stroke: (x, _) => if x > 0 and x < it.items.len() { (left: 0.6pt + rule) },
    inset: (x, _) => (left: if x > 0 { 11pt } else { 0pt }, right: 6pt, y: 1pt),
    ..it.items.map(item => stack(
      spacing: 7pt,
      note(item.label),
      strong(fit(item.value), size: if item.value.clusters().len() > 12 { 11pt } else { 18pt }, tracking: -0.02em),
      par(leading: 0.45em, note(item.note)),
    )),
  )),
  Facts: it => block(breakable: it.items.len() > 16 or it.items.flatten().join(default: "").len() > 2500, {
    title(it.title)
    set text(size: 8.2pt)
    set grid.cell(breakable: false)
    grid(
      columns: (22%, 1fr),
      inset: (y: 4.2pt, right: 8pt),
      stroke: (_, y) => if y > 0 { (top: 0.5pt + rule) },
      ..it.items.map(((label, value)) => (text(fill: muted, fit(label)), fit(value))).flatten(),
    )
  }),
  Table: it => block(breakable: it.rows.len() > 14, above: 14pt, {
    title(it.title)
    let count = it.columns.len()
    set text(size: if count > 10 { 6.6pt } else { 7.8pt }, number-width: "tabular")
    set table.cell(breakable: false)
    // Columns share the page by the length of what they hold; a heading may wrap.
    let widths = range(count).map(x => calc.max(
      ..it.columns.at(x).split().map(word => calc.min(word.clusters().len(), 14)),
      calc.min(it.columns.at(x).len() / 2, 20),
      ..it.rows.map(row => calc.min(row.at(x).clusters().len(), 52)),
      3,
    ) * 1fr + 3.5fr)
    let after-figures(x) = x > 0 and it.numeric.at(x - 1) and not it.numeric.at(x)
    table(
      columns: widths,
      inset: (x, _) => (y: 4pt, right: 3pt, left: if after-figures(x) { 12pt } else { 4pt }),
      align: (x, y) => (if it.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
      stroke: (_, y) => (bottom: if y == 0 { 0.6pt + muted } else { 0.5pt + rule }),
      fill: (x, y) => if y - 1 in it.marked { rgb("#e9f1fa") } else if y > 0 and it.shades != () {
        let shade = it.shades.at(y - 1).at(x)
        (if shade > 0 { blue } else { tones.bad }).lighten(100% - calc.abs(shade) * 0.5%)
      },
      table.header(..it.columns.map(name => text(fill: muted, fit(name)))),
      ..it.rows.flatten().map(fit),
    )
    if it.caption != "" { block(above: 7pt, note(it.caption)) }
  }),
  Chart: it => block(breakable: false, {
    image(bytes(it.svg), format: "svg", width: 100%, alt: it.caption)
    block(above: 6pt, note(it.caption))
  }),
  Skipped: it => block(width: 100%, fill: paper, radius: 3pt, inset: 8pt, breakable: false, {
    set text(size: 8.2pt)
    [#strong(fit(it.what) + " was not run.") #text(fill: muted, fit(it.reason))]
  }),
)

#let row(items) = {
  let drawn = items.map(item => draw.at(item.kind)(item))
  let chart = items.first().kind == "Chart"
  if items.len() == 2 or (chart and items.first().half) {
    block(breakable: not chart, above: 14pt, grid(columns: (1fr, 1fr), gutter: 14.4pt, ..drawn))
  } else if chart { block(above: 14pt, drawn.first()) } else { drawn.first() }
}

#eyebrow("qoverfit report", fill: blue)
#let long = report.title.clusters().len() > 48
#block(above: 9pt, below: 9pt, strong(fit(report.title), size: if long { 14pt } else { 21pt }, tracking: -0.02em))
#block(below: 15pt, text(fill: muted, fit(report.subtitle)))

// At the foot of the opening page, if there is room.
#let contents = block(width: 100%, height: 1fr, above: 0pt, layout(room => {
  let topics = report.sections.filter(section => section.finding != "").map(section => section.topic)
  let depth = calc.ceil(topics.len() / 4)
  if topics.len() < 4 or room.height < depth * 11.5pt + 38pt { return }
  let entries = topics.zip(query(heading)).map(((topic, found)) => link(found.location(), grid(
    columns: (1fr, auto), text(size: 7.6pt, topic), note(str(found.location().page())),
  )))
  block(height: room.height, align(bottom, block(width: 100%, stroke: (top: 0.5pt + rule), inset: (top: 8pt), {
    block(below: 8pt, eyebrow("The evidence, by page"))
    grid(columns: (1fr,) * 4, gutter: 20pt, align: top, ..entries.chunks(depth).map(part => stack(spacing: 6pt, ..part)))
  })))
}))

#let number = 0
#for section in report.sections {
  if section.finding == "" {
    section.rows.map(row).join()
    contents
    pagebreak(weak: true)
    continue
  }
  number += 1
  block(sticky: true, above: 22pt, below: 0pt, width: 100%, stroke: (top: 0.8pt + ink), inset: (top: 8pt), {
    eyebrow(str(number) + "  ·  " + section.topic, fill: blue)
  })
  heading(fit(section.finding))
  // The heading, the words under it and the first exhibit stay on one page.
  let opening = section.rows.position(items => items.first().kind != "Text")
  for (place, items) in section.rows.enumerate() {
    if opening != none and place < opening { block(sticky: true, row(items)) } else { row(items) }
  }
}
