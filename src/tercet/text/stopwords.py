"""Function words by language. They are indexed, but carry no weight beside other words."""

_LISTS = {
    "english": """
        a about above across after afterwards again against all almost alone along already also
        although always am among amongst an and another any anybody anyhow anyone anything anyway
        anywhere are aren't around as at be became because become becomes becoming been before
        beforehand behind being below beside besides between beyond both but by can can't cannot
        could couldn't did didn't do does doesn't doing don't done down due during each eg either
        else elsewhere enough especially etc even ever every everybody everyone everything
        everywhere except few for former formerly from further furthermore get gets give given
        gives had hadn't has hasn't have haven't having he hence her here hereby herein hers
        herself him himself his how however i i'd i'll i'm i've ie if in indeed instead into is
        isn't it its itself just latter least less let made make many may me meanwhile might more
        moreover most mostly much must my myself namely neither never nevertheless next no nobody
        none nor not nothing now nowhere of off often on once one only onto or other others
        otherwise ought our ours ourselves out over own per perhaps please quite rather really same
        seem seemed seeming seems several shall she should shouldn't since so some somehow someone
        something sometime sometimes somewhat somewhere still such than that the their theirs them
        themselves then thence there thereafter thereby therefore therein thereof these they
        they're they've this those though through throughout thus to together too toward towards
        under unless until up upon us very via was wasn't we we'll we're we've well were weren't
        what whatever when whence whenever where whereas whereby wherein wherever whether which
        whichever while whilst who whoever whom whose why will with within without won't would
        wouldn't yet you you'll you're you've your yours yourself yourselves
    """,
    "danish": """
        af alle at blev da de dem den denne der det dette du efter eller en er et for fra han hans
        har havde hun hvad hvis hvor i ikke jeg kan man med men mod når og om op over på sig sin
        skal som så til ud under var ved vi vil være
    """,
    "dutch": """
        aan al als bij dan dat de deze die dit door een en er had heeft hebben het hij hoe hun ik
        in is je kan maar met na naar niet nog of om onder ook op over te tot uit van voor waar was
        wat we werd wie wij wordt worden ze zich zij zijn zo
    """,
    "finnish": """
        ei että he hän ja jo joka jos kanssa kuin kun me mikä minä mitä mutta myös ne niin nämä oli
        olla on ovat se sekä sen sinä tai te tämä vain
    """,
    "french": """
        a à au aux avec avoir ce ces cet cette comme comment dans de des donc dont du elle elles en
        entre est et être eux il ils je la le les leur leurs lui ma mais me mes mon ne ni nos notre
        nous on ont ou où par pas plus pour quand que quel quelle quelles quels qui quoi sa sans se
        ses si son sont sous sur ta te tes ton tous tout tu un une vos votre vous y était
    """,
    "german": """
        aber als am an auch auf aus bei bin bis da das dass dem den denn der des die dies diese
        diesem diesen dieser dieses doch du durch ein eine einem einen einer eines er es für gegen
        haben hat hatte ich ihr ihre im in ist kann man mit nach nicht noch nur ob oder ohne sein
        seine sich sie sind so über um und uns unter vom von vor war waren warum was welche wenn
        wer werden wie wir wird wo wurde wurden zu zum zur zwischen
    """,
    "italian": """
        a ad agli ai al alla alle anche che chi ci come con cui da dal dalla degli dei del della
        delle dello di dove e è ed era essere fra gli ha hanno i il in io la le lei lo loro lui ma
        mi ne nei nel nella noi non o per perché più quale quando quello questa questo se si sono
        su sua sul sulla suo tra un una uno
    """,
    "norwegian": """
        at av ble da de dem den denne der det dette du eller en er et etter for fra hadde han hans
        har hun hva hvis hvor i ikke jeg kan med men mot når og om opp over på seg sin skal som så
        til under ut var ved vi vil være å
    """,
    "portuguese": """
        a à ao aos as até com como da das de do dos e é ela elas ele eles em entre era essa esse
        esta está este eu foi foram há isso mais mas me na não nas no nos o onde os ou para pela
        pelo por qual quando que quem são se sem ser seu seus sobre sua suas também tem um uma
    """,
    "russian": """
        а без бы был была были было быть в во все вы где да для до его ее её если есть же за и из
        или им их к как когда кто ли между мы на над не нет ни но о об он она они оно от по под при
        с со так также там то только ты у уже чем что чтобы эта эти это этот я
    """,
    "spanish": """
        a al como cómo con cual cuál cuando de del desde donde dónde e el él ella ellas ellos en
        entre era es esa ese esta está están estas este esto estos fue ha han hasta hay la las le
        les lo los más me mi muy ni no nos o para pero por porque que qué quien se ser si sin sobre
        son su sus también te un una unas uno unos y ya yo
    """,
    "swedish": """
        att av blev de dem den denna det detta du där då efter eller en ett från för hade han hans
        har hon hur i inte jag kan man med men mot när och om på sig sin ska som så till under upp
        ut vad var vara vi vid är över
    """,
}
_LISTS["porter"] = _LISTS["english"]

NAMES = frozenset(["ALL", "AM", "CAN", "HER", "IT", "May", "NO", "OR", "U.S", "US", "WHO"])
"""Spellings under which an English function word is usually a name or an abbreviation."""

LETTERED = frozenset(
    """
    apolipoprotein appendix blood category class coenzyme collagen complex concanavalin cyclin
    cyclosporin cyclosporine factor figure grade group haemophilia hemophilia hepatitis
    immunoglobulin influenza kinase part phase plan protein schedule stage subunit troponin type
    vitamin vitamins war
    """.split()  # noqa: SIM905
)
"""Words after which "a" and "i" are labels even in lower case, as in "vitamin a"."""


def stop_words(language: str) -> list[str]:
    return _LISTS.get(language, "").split()
