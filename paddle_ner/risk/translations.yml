title: {zh: 食品安全风险报告, en: Food-safety risk report}
caution:
  zh: 以下预警是依据消费者评论自动生成的线索，不是事实认定。采取行动前请阅读原文并核查。
  en: These alerts are leads drawn automatically from consumers' claims, not findings of fact. Read the reviews and verify before acting.
reviews: {zh: 条评论, en: reviews}
complaints: {zh: 条提到风险, en: mention a hazard}
stores: {zh: 家店铺, en: stores}
alert_count: {zh: 条统计预警, en: statistical alerts}
illness_count: {zh: 条身体不适反馈, en: reports of illness}
no_hazards: {zh: 这些评论中未发现任何风险或身体不适的描述。, en: No hazard and no illness was found in these reviews.}
alerts: {zh: 优先核查, en: Look at these first}
no_alerts:
  zh: 没有哪家店铺或哪种水果的风险比例明显高于其余评论，也没有近期上升。
  en: No store or fruit has a hazard rate that stands out from the rest of the file, and nothing has risen recently.
no_store_column:
  zh: 文件中没有店铺列，店铺只能从评论文字中识别，有 {} 条提到风险的评论无法确定店铺。加上“店铺”列可得到更完整的结果。
  en: The file has no store column, so stores come from the reviews' own words, and {} reviews with a hazard have no known store. A column called "store" would give a fuller result.
more_alerts: {zh: "另有 {} 条预警，见 alerts.json。", en: "{} more alerts are in alerts.json."}
watched: {zh: 可留意, en: Worth watching}
watched_note:
  zh: 比例偏高，但在同时比较这么多店铺和风险时仍可能出于偶然，因此不算预警。
  en: These rates are raised, but among so many comparisons that could be chance, so they are not alerts.
store: {zh: 店铺, en: Store}
fruit: {zh: 水果, en: Fruit}
platform: {zh: 平台, en: Platform}
product: {zh: 商品, en: Product}
date: {zh: 日期, en: Date}
text: {zh: 评论, en: Review}
file: {zh: 全部评论, en: All reviews}
unknown_store: {zh: 店铺不明, en: Store unknown}
severity: {zh: 严重程度, en: Severity}
rising: {zh: 近期上升, en: Rising}
rate:
  zh: "{reviews:,} 条评论中有 {cases:,} 条提到（{rate:.1%}），其余评论为 {other_rate:.1%}。"
  en: "{cases:,} of {reviews:,} reviews mention it ({rate:.1%}), against {other_rate:.1%} elsewhere."
rise:
  zh: "{since} 以来的 {reviews:,} 条评论中有 {cases:,} 条提到（{rate:.1%}），此前为 {other_rate:.1%}。"
  en: "Since {since}, {cases:,} of {reviews:,} reviews mention it ({rate:.1%}), against {other_rate:.1%} before."
times: {zh: "{:.1f} 倍", en: "{:.1f}×"}
interval: {zh: "95% 区间 {:.1f}–{:.1f}", en: "95% interval {:.1f}–{:.1f}"}
evidence: {zh: "评论原文（{} 条）", en: "Reviews ({})"}
row: {zh: "第 {} 行", en: "Row {}"}
doubtful: {zh: "识别把握较低（{:.2f}）", en: "doubtful ({:.2f})"}
repeats: {zh: "另有 {} 条重复", en: "{} repeats"}
more_reviews: {zh: "另有 {} 条，见 findings.csv。", en: "{} more are in findings.csv."}
illness: {zh: 身体不适反馈, en: Reports of illness}
illness_note: {zh: 每一条都列出，即使只有一条。, en: "Each one is listed, even where it stands alone."}
no_illness: {zh: 未发现。, en: None was found.}
heat: {zh: 水果与风险, en: Fruit by hazard}
heat_note:
  zh: 数字是评论条数，颜色是占该水果评论（括号内）的比例；评论不足 20 条的按 20 条着色。
  en: Numbers are reviews. Colour is their share of the fruit's reviews (in brackets), taken as at least 20.
trend: {zh: 趋势, en: Trends}
trend_note: {zh: 提到各类风险的评论所占比例：近期上升的和最常见的几类。, en: The share of reviews that mention each of the rising and the commonest hazards.}
period: {zh: "每点为截至该日的 {} 天", en: "Each point is the {} day(s) up to that date"}
no_trend: {zh: 文件中没有足够的日期，无法显示趋势或判断近期上升。, en: The file has too few dates to show trends or recent rises.}
graph: {zh: 最强关联, en: Strongest links}
graph_note:
  zh: 店铺（橙）、风险（红）与水果（绿）。连线越宽评论越多，红色连线触发了预警。左右两侧各自独立，不表示某家店卖了某种水果。
  en: Stores (orange), hazards (red) and fruits (green). A wider link has more reviews, and a red one raised an alert. The two sides are separate, and do not say which store sold which fruit.
classes: {zh: 风险类别, en: Hazards}
class: {zh: 类别, en: Class}
count: {zh: 评论数, en: Reviews}
mentions: {zh: 常见说法, en: Usual words}
method: {zh: 方法, en: Method}
method_note:
  zh: 每家店铺、每种水果的每类风险，都与其他已知店铺或水果的评论比较；有日期时，还将最近 7 天和 30 天与此前比较。倍数为比例报告比，检验为单侧 Fisher 精确检验，错误发现率控制在 10%，且至少需要 3 条评论。店铺排在前面，再按证据强度与严重程度排序。同一店铺的重复评论只计一次；说不清属于哪家店铺或哪种水果的，不归到任何一方。店铺之间的差异也可能来自所售水果不同。
  en: Each hazard's rate for a store or fruit is compared with that of the other known stores or fruits and, given dates, its last 7 and 30 days with the time before. The multiple is the proportional reporting ratio. An alert needs three reviews and a one-sided Fisher's exact test, at a false discovery rate of 10%. Stores come first, and then evidence and severity decide the order. A review repeated for one store counts once. Where it is unclear which store or fruit is meant, none is blamed. Stores can also differ because they sell different fruit.
columns: {zh: 使用的列, en: Columns used}
left_out: {zh: "未计入：{:,} 条重复评论，{:,} 条空评论。", en: "Not counted: {:,} repeated and {:,} empty reviews."}
unreadable_dates:
  zh: "有 {:,} 个日期无法识别或晚于今天，这些评论不参与趋势分析。例如行 {}"
  en: "{:,} dates could not be read or lie in the future, so those reviews are left out of trends. One is in row {}"
legend:
  zh: FRU 水果 · FOOD 其他食品 · SIG 风险 · SYM 症状 · MER 店铺 · ECP 平台
  en: FRU fruit · FOOD other food · SIG hazard · SYM symptom · MER store · ECP platform
findings_columns:
  zh: 行号|日期|店铺|水果|平台|风险类别|严重程度|原文说法|置信度|评论|重复的行
  en: Row|Date|Store|Fruit|Platform|Hazard|Severity|Mention|Score|Review|Repeated in rows

# The server's page.
web_title: {zh: 评论中的食品安全线索, en: Food-safety leads in reviews}
token: {zh: 访问令牌, en: Access token}
paste: {zh: 粘贴评论，每行一条, en: "Paste reviews, one per line"}
find: {zh: 识别实体, en: Find entities}
no_entities: {zh: 未发现实体。, en: No entities.}
upload: {zh: 或上传文件，生成风险报告, en: Or upload a file for a risk report}
upload_note:
  zh: "XLSX、CSV、JSONL、Parquet 或纯文本，最大 {:g} MB。有店铺、商品和日期列时结果更完整。服务器不保留文件。"
  en: "XLSX, CSV, JSONL, Parquet or plain lines, up to {:g} MB. Store, product and date columns give a fuller result. The server keeps no copy."
too_large: {zh: 文件太大，请改用 paddle-ner report 命令。, en: "The file is too large. Use the command: paddle-ner report"}
name_columns: {zh: 指定列名（通常不需要）, en: Name the columns (seldom needed)}
sheet: {zh: 工作表, en: Sheet}
date_order: {zh: 日期顺序, en: Date order}
make: {zh: 生成报告, en: Make the report}
working: {zh: 处理中…, en: Working…}
save_page: {zh: 保存报告, en: Save the page}
save_all: {zh: 保存全部文件, en: Save all files}

# The server's page shows these for the heads of all_foods.yml.
head_risk: {zh: 食品安全问题概率, en: Probability of a food-safety problem}
head_about: {zh: 涉及, en: about}
head_elsewhere: {zh: 发生在别家, en: at another business}
