"""Chinese for a vehicle's profile and signals."""

from jumpseat.text.languages.base import LampWords, VehicleWords

_LOW = "[^。；]{0,6}(?:低|不足)"

_LAMPS = {
    "brake fluid": LampWords("制动液不足", f"制动液{_LOW}"),
    "oil pressure": LampWords("机油压力过低", f"机油压力{_LOW}"),
    "parking brake": LampWords("驻车制动已启用", "驻车制动已(?:启用|拉起|施加|开启)"),
    "tyre pressure": LampWords("胎压过低", f"(?:胎压|轮胎气压){_LOW}|胎压异常"),
    "abs": LampWords("防抱死制动系统故障", "(?:ABS|防抱死).{0,10}故障"),
    "stability control": LampWords("车身稳定系统故障", "(?:ES[CP]|稳定).{0,10}故障"),
    "check engine": LampWords("发动机或排放系统故障", "(?:发动机|排放系统)故障"),
    "oil level": LampWords("机油液位过低", f"机油(?:液位|油位){_LOW}"),
    "brake pads": LampWords("制动片磨损", "(?:制动|刹车)片.{0,4}磨损"),
    "fuel": LampWords("燃油不足", f"燃油{_LOW}", unless="压力"),
    "exhaust fluid": LampWords("尿素液不足", f"尿素{_LOW}"),
    "washer fluid": LampWords("洗涤液不足", f"(?:洗涤液|玻璃水){_LOW}"),
    "rear fog": LampWords("后雾灯已开启", "后雾灯已?(?:开启|打开)"),
    "high beam": LampWords("远光灯已开启", "远光灯已?(?:开启|打开)", unless="自动|智能"),
    "front fog": LampWords("前雾灯已开启", "前雾灯已?(?:开启|打开)"),
}

VEHICLE = VehicleWords(
    lacks="您的车辆没有配备{}。",
    not_listed_as_extra="手册没有把它列为选装配置。",
    other_variant="这仅适用于{}，不适用于您的车辆。",
    emergency_number="紧急电话是{}。",
    park_first="此操作只能在停车后进行。请先安全停车。",
    reports="您的车辆报告：{}。",
    as_for="关于{}：",
    unsure_of_lamp="我不确定是哪个指示灯。请告诉我它的颜色和图案。",
    readings="您的胎压是：{}。",
    no_reading="没有读数的轮胎：{}。",
    no_readings="我没有胎压读数。",
    tyres_low="您的车辆报告胎压过低：{}。",
    quoting="手册中说：",
    wheels=("左前", "右前", "左后", "右后"),
    decimal_mark=".",
    lamps=_LAMPS,
    asks_lamps="哪些(?:警告|指示)?灯亮",
    asks_tyres="(?:轮胎|胎压)(?:还?正常吗|没问题吧|有问题吗|怎么样)|(?:现在|我的|当前)的?胎压是?多少",
    asks_how="如何|为什么|哪里",
    colours="(?P<red>红色)|(?P<amber>黄色|琥珀色|橙色)|(?P<blue>蓝色)|(?P<green>绿色)|(?P<white>白色)",
    flashing="闪烁",
    lamp_heading="警告灯|指示灯|报警灯",
    tyre="胎",
    running_pressure="推荐|建议|冷态|标准",
    other_pressure="备胎|补胎|充气泵|存放|低于|高于|增加",
    pressure_label="(?:胎压|气压).*标[签牌]",
    at_a_standstill="驻车|停稳|停车|P ?挡|熄火|舱盖|千斤顶|螺母|螺栓"
    "|保险丝|雨刮片|儿童座椅|充电枪|后备箱",
    on_the_move="行驶中|巡航|加速至|失灵|起火",
    while_driving="行驶(?:中|时|过程)|驾驶时",
)
