"""Writing Word files from pieces of XML, as no library offers all that Word can store."""

import io
from xml.sax.saxutils import escape
from zipfile import ZIP_DEFLATED, ZipFile

from PIL import Image

OFFICE = "http://schemas.openxmlformats.org"
RELATIONSHIPS = f"{OFFICE}/officeDocument/2006/relationships"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{name}"'
    for prefix, name in {
        "w": f"{OFFICE}/wordprocessingml/2006/main",
        "m": f"{OFFICE}/officeDocument/2006/math",
        "r": RELATIONSHIPS,
        "mc": f"{OFFICE}/markup-compatibility/2006",
        "wp": f"{OFFICE}/drawingml/2006/wordprocessingDrawing",
        "a": f"{OFFICE}/drawingml/2006/main",
        "pic": f"{OFFICE}/drawingml/2006/picture",
        "c": f"{OFFICE}/drawingml/2006/chart",
        "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
        "v": "urn:schemas-microsoft-com:vml",
    }.items()
)
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml"
RAISED, LOWERED = '<w:vertAlign w:val="superscript"/>', '<w:vertAlign w:val="subscript"/>'
BOLD, HIDDEN, STRUCK = "<w:b/>", "<w:vanish/>", "<w:strike/>"


def write_docx(path, body, pictures=None, main_type=f"{WORD}.document.main+xml", **parts):
    """`parts` may be styles, numbering, footnotes and endnotes. A picture's name is its id."""
    pictures = pictures or {}
    parts["styles"] = parts.get("styles", "") + "".join(
        style(f"Heading{n}", name=f"heading {n}") for n in (1, 2)
    )
    types = {"document": main_type} | {name: f"{WORD}.{name}+xml" for name in parts}
    links = [(name, name, f"{name}.xml") for name in parts]
    links += [(name, "image", f"media/{name}.png") for name in pictures]
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        archive.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{OFFICE}/package/2006/content-types"><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            '<Default Extension="png" ContentType="image/png"/>'
            + "".join(
                f'<Override PartName="/word/{n}.xml" ContentType="{t}"/>' for n, t in types.items()
            )
            + "</Types>",
        )
        archive.writestr("_rels/.rels", _relate([("main", "officeDocument", "word/document.xml")]))
        archive.writestr("word/_rels/document.xml.rels", _relate(links))
        for name, xml in {"document": f"<w:body>{body}</w:body>", **parts}.items():
            archive.writestr(f"word/{name}.xml", f"<w:{name} {NAMESPACES}>{xml}</w:{name}>")
        for name, data in pictures.items():
            archive.writestr(f"word/media/{name}.png", data)
    return path


def _relate(links):
    rows = (
        f'<Relationship Id="{i}" Type="{RELATIONSHIPS}/{k}" Target="{t}"/>' for i, k, t in links
    )
    namespace = f"{OFFICE}/package/2006/relationships"
    return f'<Relationships xmlns="{namespace}">{"".join(rows)}</Relationships>'


def run(text, look=""):
    stored = escape(text).replace("\n", '</w:t><w:br/><w:t xml:space="preserve">')
    stored = stored.replace("\t", '</w:t><w:tab/><w:t xml:space="preserve">')
    return f'<w:r><w:rPr>{look}</w:rPr><w:t xml:space="preserve">{stored}</w:t></w:r>'


def paragraph(*parts, style="", look="", mark=""):
    """Each part is XML, or else plain text."""
    runs = "".join(part if part.startswith("<") else run(part) for part in parts)
    named = f'<w:pStyle w:val="{style}"/>' if style else ""
    return f"<w:p><w:pPr>{named}{look}<w:rPr>{mark}</w:rPr></w:pPr>{runs}</w:p>"


def entry(*parts, list_id=1, level=0, mark=""):
    look = f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="{list_id}"/></w:numPr>'
    return paragraph(*parts, look=look, mark=mark)


def style(key, name="", kind="paragraph", base="", look="", runs=""):
    based = f'<w:basedOn w:val="{base}"/>' if base else ""
    return (
        f'<w:style w:type="{kind}" w:styleId="{key}"><w:name w:val="{name or key}"/>{based}'
        f"<w:pPr>{look}</w:pPr><w:rPr>{runs}</w:rPr></w:style>"
    )


def level(n, form="decimal", text="", start=1, extra="", indent=0):
    return (
        f'<w:lvl w:ilvl="{n}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>{extra}'
        f'<w:lvlText w:val="{text or f"%{n + 1}."}"/>'
        f'<w:pPr><w:ind w:left="{indent or 720 * (n + 1)}"/></w:pPr></w:lvl>'
    )


def abstract_list(key, *levels):
    return f'<w:abstractNum w:abstractNumId="{key}">{"".join(levels)}</w:abstractNum>'


def list_instance(key, abstract, restart=None):
    override = f'<w:lvlOverride w:ilvl="0"><w:startOverride w:val="{restart}"/></w:lvlOverride>'
    override = "" if restart is None else override
    return f'<w:num w:numId="{key}"><w:abstractNumId w:val="{abstract}"/>{override}</w:num>'


STEPS = abstract_list(1, level(0), level(1)) + list_instance(1, 1)


def cell(content="", look=""):
    content = content if content.startswith("<") else paragraph(content)
    return f"<w:tc><w:tcPr>{look}</w:tcPr>{content}</w:tc>"


def row(*cells, look=""):
    cells = (c if c.startswith(("<w:tc>", "<w:sdt>", "<w:customXml")) else cell(c) for c in cells)
    return f"<w:tr><w:trPr>{look}</w:trPr>{''.join(cells)}</w:tr>"


def header(*cells):
    return row(*cells, look="<w:tblHeader/>")


def table(*rows, look=""):
    return f"<w:tbl><w:tblPr>{look}</w:tblPr>{''.join(rows)}</w:tbl>"


def field(instruction, result=None, form=""):
    def mark(kind, inner=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inner}</w:fldChar></w:r>'

    code = (
        instruction
        if "<" in instruction
        else f"<w:r><w:instrText>{instruction}</w:instrText></w:r>"
    )
    shown = "" if result is None else mark("separate") + result
    return mark("begin", form) + code + shown + mark("end")


def text_box(*content):
    """A text box as Word stores it: once for new programs, and once for old ones."""
    inner = f"<w:txbxContent>{''.join(content)}</w:txbxContent>"
    return (
        '<w:r><mc:AlternateContent><mc:Choice Requires="wps"><w:drawing><wp:anchor><a:graphic>'
        f"<a:graphicData><wps:wsp><wps:txbx>{inner}</wps:txbx></wps:wsp></a:graphicData>"
        "</a:graphic></wp:anchor></w:drawing></mc:Choice><mc:Fallback><w:pict><v:shape>"
        f"<v:textbox>{inner}</v:textbox></v:shape></w:pict></mc:Fallback>"
        "</mc:AlternateContent></w:r>"
    )


def picture(name, width=200, height=100, about="", crop="", turn=""):
    """The sizes are in points."""
    return (
        f'<w:r><w:drawing><wp:inline><wp:extent cx="{width * 12700}" cy="{height * 12700}"/>'
        f'<wp:docPr id="1" name="Picture" {about}/><a:graphic><a:graphicData><pic:pic>'
        f'<pic:blipFill><a:blip r:embed="{name}"/><a:srcRect {crop}/></pic:blipFill>'
        f"<pic:spPr><a:xfrm {turn}/></pic:spPr></pic:pic></a:graphicData></a:graphic></wp:inline>"
        "</w:drawing></w:r>"
    )


def draw_png(left="red", right=None):
    image = Image.new("RGB", (80, 40), left)
    image.paste(right or left, (40, 0, 80, 40))
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def name_colour(picture, x=0.5, y=0.5):
    image = Image.open(io.BytesIO(picture.webp)).convert("RGB")
    pixel = image.getpixel((int(x * image.width), int(y * image.height)))
    return ("red", "green", "blue")[pixel.index(max(pixel))]
