"""Lexical cues: patterns in the context of a mention that indicate its role in a review."""

import re

CLAUSE_END = re.compile(r"[，,。．！!？?；;…~～\s]+|\.(?!\d)")
SENTENCE_END = re.compile(r"[。！!？?\n]")

_BOUGHT = r"(?:我|俺)?(?:之前|以前|上次|上回)?(?:在|去|从|买|是|人家|个|一个|放了.{1,3}的)?"
# An incidental mention: a comparison, a hypothetical or an exception. The match ends at the mention's start.
INCIDENTAL_BEFORE = re.compile(
    r"(?:比|比起|对比了?|不如|不及|赛|像|像是|好比|胜过|还没有?|也就|学学|人家|仿的是|冒充|要是|如果|换[作做成]|除了|后悔没"
    rf"|不知道|不晓得|嫌|只有|花了|价[格钱]是|推荐|下单的是|说好的|本来要|怀疑|平时[吃买]|远不如|不是){_BOUGHT}$"
)
INCIDENTAL_AFTER = re.compile(
    r"味(?!道)|口味|的价|那么|那样大|一样|一般大|似的|大小的|差不多|的?没法比|的?[一两三几]倍|的袋子|的箱子|比起来"
)
CARRIER_AFTER = re.compile(r"的?(?:快递|物流|冷链|配送|跑腿|上门取件|小哥|评论区|问大家)")
POSTING_BEFORE = re.compile(r"(?:发|发到|发在|借)$")

# A seller for future purchases. "Never again at X" names the seller at fault, so REJECTION overrides this.
ALTERNATIVE = re.compile(
    r"下次|下回|以后|今后|改[去买用在]|要买就|还是|还得是|只敢|只能|只好|转[来去投到]|换[到去了]|重新|赶紧|宁[可愿]"
)
NEXT_TIME = re.compile(r"下次|下回|以后|今后")
REJECTION = re.compile(r"不(?!如|错)|别|拉黑|告别|避")
EARLIER = re.compile(r"以前|之前|上次|上回|去年|原来|一直|从前|平时|往常")
PRAISE = re.compile(
    r"(?<![不没])(?<!不[太是够很算])(?<!不是很)(?<!不怎么)"
    r"(?:好(?![几多像些大小歹在评])|甜|香(?![蕉梨瓜果])|脆|新鲜|满意|放心|靠谱|像样|正常|五星|点个?赞|可以|还行|尚可|完好|扛住)"
    r"|不错|没(?:有|啥|什么)?(?:问题|毛病|事)|[没不](?:有|会)?(?:一个)?(?:坏|烂)|^没有$|还没动"
)
CONTRAST = re.compile(
    r"就是|但|可是|可惜|不过|只有|只是|唯一|却|然而|结果|居然|竟然|美中不足|有[一两二三几\d]|里面|[切咬剥掰]开|打开|个别"
)
THE_OTHER = re.compile(r"另一[样种箱家]")
ANOTHER = re.compile(r"别的|其他|其它|另|同单|附赠|换了")
OTHER_SELLER = re.compile(
    r"别家|别处|别的店|其[他它](?:店|家|地方)|上一家|楼下|路边|菜市场|小区团购|实体店|超市买"
)
CURRENT_SELLER = re.compile(r"这家|你们?家|这次|这回")

CONJUNCTION = re.compile(r"[ 、/+&]*(?:和|跟|与|及|以及|还有|加|还是)?[ ]*")
UNIVERSAL_QUANTIFIER = re.compile(r"都|均|统统|全部|各|两样|两种|全")
UNCERTAINTY = re.compile(
    r"不知|不晓得|说不[准清好]|分不清|对不上|哪[顿样家种个一]|其中[一有]|有一[串样种箱]|找不到"
)
FORMER, LATTER = re.compile(r"前者|前面那|第一[箱样种家]"), re.compile(r"后者|后面那|第二[箱样种家]")
# The text between a hazard and the mention that it modifies: 烂苹果, 发霉的葡萄, 不新鲜的那箱来自淘宝.
MODIFIER = re.compile(r"(?:了|掉)?的?(?:那[箱盒个些批]|[一两二三四五六七八九十几\d]+[个颗根只])?(?:是|来自)?")
