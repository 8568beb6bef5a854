# The report's map from mentions to canonical names and hazard classes. To change it, edit a copy.
# Words match in any letter case, width or script, and a mention only has to contain one.

# A hazard takes the class that the model predicts, if it is listed below. Set this to false to use only the words.
use_predicted_classes: true

# Otherwise it takes the class with the longest word that it contains, and then the most severe.
# Every symptom is `illness`, and a hazard that contains none of the words is `other`.
hazards:
  illness: {zh: 食用后不适, en: Illness, severity: 10}
  chemicals:
    zh: 农药与添加物
    en: Chemicals
    severity: 9
    words: 药 蜡 腊 剂 染 色素 上色 上了色 掉色 催熟 硫磺 化学 化肥 消毒水 香精 糖精 激素 甲醛 残留 农残 六六粉 敌敌畏
      塑胶 胶的味 柴油 汽油 机油 重金属 添加 漂白
  adulteration:
    zh: 掺假
    en: Adulteration
    severity: 8
    words: 地沟油 口水油 假 合成 僵尸肉 三无 注水
  mould:
    zh: 霉变
    en: Mould
    severity: 8
    words: 霉 黴 菌 毛 哈喇
  pests:
    zh: 虫害
    en: Pests
    severity: 7
    words: 虫 蛆 蝇 蚂蚁 蟑螂 鼠 啃 咬 蛀 蜘蛛 蛾 蚊 蛞蝓 螨 蜗牛 毛毛虫
  undercooked:
    zh: 未熟
    en: Undercooked
    severity: 7
    words: 没熟 不熟 未熟 夹生 半生 血水
  foreign_matter:
    zh: 异物
    en: Foreign matter
    severity: 6
    words: 沙 头发 毛发 烟头 钉 针 玻璃 石子 铁丝 塑料 纸巾 屎 异物 杂质 浑浊 锈 铁 橡皮筋 创可贴
  rot:
    zh: 腐烂变质
    en: Rot
    severity: 6
    words: 烂 坏 腐 变质 黑心 黑芯 脓 沤 发酵 流 淌 滴水 冒水 出水 渗 漏 出汁 冒泡 化水 化成水 酸水 粘 黏 滑腻 软成泥 乱 臭水 脏水
  hygiene:
    zh: 不卫生
    en: Hygiene
    severity: 5
    words: 脏 泥 灰 土 污 污染 油渍 油污 卫生 干净
  expiry:
    zh: 过期
    en: Expiry
    severity: 5
    words: 过期 临期 保质期 日期
  off_smell:
    zh: 异味
    en: Off smell
    severity: 4
    words: 味 臭 馊 难闻 刺鼻 腥 酒 怪
  damage:
    zh: 破损与冻伤
    en: Damage
    severity: 2
    words: 伤 碰 磕 压 撞 摔 挤 砸 掐 戳 划 裂 破 碎 损 冻 洞 坑 疤 痕 凹 印 窟窿 炸 瑕疵 缺陷 淤 瘀
      压坏 压烂 碰坏 碰烂 撞坏 撞烂 摔坏 摔烂 磕坏 磕烂 挤坏 挤烂 砸烂 颠烂 掐坏 冻坏 冻烂
  staleness:
    zh: 不新鲜
    en: Staleness
    severity: 1
    words: 新鲜 蔫 焉 奄 干 瘪 憋 皱 邹 枯 软 陈 黑 黄 褐 斑 暗 发白 变色 颜色 脱水 失水 缩水 芽 麻子 班点 空心 糠
  other: {zh: 其他, en: Other, severity: 3}

# Each canonical name, with its aliases. A mention that contains none keeps its own spelling.
# Of several words in one mention, the last counts, and then the longest: 苹果蕉 is a 香蕉, and 樱桃 is no 桃.
fruits:
  苹果: 平果 萍果 apple 富士 嘎啦 嘎拉 蛇果 花牛 冰糖心 黄元帅 国光 王林 维纳斯
  梨: 梨子
  桃: 桃子 水蜜桃
  杏: 杏子
  李子: 李 布林 恐龙蛋
  枣: 枣子
  橙子: 橙 新奇士 爱媛 红美人
  柑橘: 柑 橘 桔 春见 不知火
  金桔: 金橘 金柑
  柚子: 柚 文旦
  西柚: 葡萄柚
  柠檬: 青柠
  香蕉: 蕉
  芒果: 芒 台农
  葡萄: 提 阳光玫瑰 晴王 巨峰 夏黑
  樱桃: 车厘子 美早
  猕猴桃: 弥猴桃 奇异果 徐香
  菠萝: 凤梨
  牛油果: 鳄梨
  荔枝: 妃子笑 仙进奉 桂味 糯米糍
  龙眼: 桂圆
  榴莲: 榴梿 猫山王 金枕
  西瓜: 麒麟瓜 硒砂瓜
  哈密瓜: 哈蜜瓜 蜜瓜
  甜瓜: 香瓜 羊角蜜
  番石榴: 芭乐
  椰子: 椰青 椰皇
  柿子: 柿
  杨梅: 东魁
  释迦: 番荔枝
  嘉宝果: 树葡萄
  火龙果:
  草莓:
  蓝莓:
  树莓: 覆盆子
  石榴:
  杨桃:
  菠萝蜜:
  山竹:
  木瓜:
  枇杷:
  百香果:
  无花果:
  莲雾:
  甘蔗:
  山楂:
  桑葚: 桑椹
  西梅:
  番茄: 西红柿 圣女果
platforms:
  京东: jd 狗东 某东 东京 手东 狗dong
  天猫: 某猫 猫超 tmall
  淘宝: 某宝 taobao 淘特
  拼多多: pdd 拼夕夕 某多 多多
  1号店: 一号店
  盒马: 河马
  美团: 小象超市
  叮咚买菜: 叮咚
  朴朴超市: 朴朴
  苏宁: 苏宁易购
  抖音: 某音
  快手:
# A store's name must match exactly, because a substring can be another business.
stores:
  京东自营: 京东直采 京东自采 京东自选 京东直营 京东自营店
# A platform's own store, called PLATFORM自营 where the platform is known, and otherwise unknown.
own_stores: 自营 直采 直营 自采 直釆 自营店
