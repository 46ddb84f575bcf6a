"""Words that say nothing of a text's domain: English function words, what is left of their contractions, and the
commonest grammatical characters of Chinese."""

_ENGLISH = """
a an the this that these those each every either neither some any no all both few more most much many other another such
own same i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his himself she her hers
herself it its itself they them their theirs themselves who whom whose which what when where why how am is are was were
be been being have has had having do does did doing will would shall should can could may might must of in on at by for
with without about against between among into onto through during before after above below to from up down out off over
under upon within and but or nor so if then than because as while until although though whether not only also just very
too again once here there now s t d ll m re ve n don doesn didn isn aren wasn weren hasn haven hadn wouldn couldn
shouldn
"""
_CHINESE = "的了是在和与也都就而及或着过吗呢吧啊我你他她它们这那之其把被给从对于为以一个有不很"

STOP_WORDS = (*_ENGLISH.split(), *_CHINESE)
